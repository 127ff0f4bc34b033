"""Runs statements side by side, each once those that it names have ended.

Most of a small statement's time is planning, which DuckDB does on one thread. In a plain loop, a
fit of 10,000 rows takes a third longer.
"""

import threading
from collections.abc import Iterator, Mapping
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import ExitStack
from dataclasses import dataclass, field
from graphlib import TopologicalSorter
from typing import Any

from entropy_assets import settings
from entropy_assets.database.sessions import Session

_MOST_LANES = 3  # no more of a fit's statements are ever free at once


@dataclass(frozen=True)
class Step:
    """A step that is not `needed` runs nothing, and still passes the order on."""

    statement: str
    after: tuple[str, ...] = ()
    needed: bool = True
    shape: dict[str, Any] = field(default_factory=dict)
    parameters: dict[str, Any] = field(default_factory=dict)


def run_in_lanes(database: Session, steps: Mapping[str, Step]) -> Iterator[None]:
    """Yields as each step ends."""

    def run(step: Step) -> None:
        if step.needed:
            own.lane.shaped(**step.shape).run(step.statement, **step.parameters)

    order = TopologicalSorter({name: step.after for name, step in steps.items()})
    order.prepare()
    running: dict[Future[None], str] = {}
    with ExitStack() as stack:
        twins = range(1, min(settings.threads(), _MOST_LANES))
        lanes = [database, *(stack.enter_context(database.twin()) for _ in twins)]
        own, unclaimed = threading.local(), iter(lanes)
        pool = ThreadPoolExecutor(
            len(lanes), initializer=lambda: setattr(own, "lane", next(unclaimed))
        )
        stack.callback(pool.shutdown, cancel_futures=True)
        try:
            while order.is_active():
                running |= {pool.submit(run, steps[name]): name for name in order.get_ready()}
                for future in wait(running, return_when=FIRST_COMPLETED).done:
                    yield future.result()
                    order.done(running.pop(future))
        finally:
            for lane in lanes if running else ():
                lane.connection.interrupt()
