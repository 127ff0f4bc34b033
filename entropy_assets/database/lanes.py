"""Runs a list of statements side by side, with the result of running them in order.

Most of a small statement's time is planning, which DuckDB does on one thread.
"""

import re
from collections.abc import Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

from entropy_assets import settings
from entropy_assets.database.sessions import Session

_MOST_LANES = 3
_WRITING = re.compile(r"\s*(?:create table|insert into|delete from) (\w+)")


@dataclass(frozen=True)
class Step:
    statement: str
    parameters: dict[str, Any] = field(default_factory=dict)
    shape: dict[str, Any] = field(default_factory=dict)


def run_in_lanes(database: Session, steps: Sequence[Step]) -> Iterator[None]:
    """Yields as each step ends. Of the steps that are free to start, the first listed does."""
    tables = [_tables(database.shaped(**step.shape).text(step.statement)) for step in steps]
    waiting = {
        at: {
            before
            for before, (uses, writes) in enumerate(tables[:at])
            if writes & used or uses & written
        }
        for at, (used, written) in enumerate(tables)
    }
    running: dict[Future[None], tuple[int, Session]] = {}
    ended: set[int] = set()
    lanes = min(settings.threads(), _MOST_LANES)
    with ExitStack() as twins, ThreadPoolExecutor(lanes) as pool:
        idle = [database, *(twins.enter_context(database.twin()) for _ in range(1, lanes))]
        try:
            while waiting or running:
                for at in [at for at, before in waiting.items() if before <= ended][: len(idle)]:
                    step, lane = steps[at], idle.pop()
                    running[
                        pool.submit(
                            lane.shaped(**step.shape).run, step.statement, **step.parameters
                        )
                    ] = at, lane
                    del waiting[at]
                for future in wait(running, return_when=FIRST_COMPLETED).done:
                    at, lane = running.pop(future)
                    idle.append(lane)
                    ended.add(at)
                    yield future.result()
        finally:
            for _, lane in running.values():
                lane.interrupt()


@lru_cache(maxsize=256)
def _tables(text: str) -> tuple[set[str], set[str]]:
    """The tables that a file uses, and those of them that it writes. It must name each after `from` or `join`."""
    code = re.sub(r"--.*", "", text)
    starts = [_WRITING.match(statement) for statement in code.split(";") if statement.strip()]
    if not all(starts):
        raise ValueError(f"Cannot tell which table this writes: {text}")
    written = {start[1] for start in starts if start}
    return written | set(re.findall(r"\b(?:from|join)\s+(\w+)", code)), written
