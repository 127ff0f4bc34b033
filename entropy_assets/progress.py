"""Lets an interface watch long work and its notices, without the work knowing who watches."""

import logging
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

Watcher = Callable[[str, int, int], None]

log = logging.getLogger("entropy_assets")
_watcher: ContextVar[Watcher] = ContextVar("watcher", default=lambda stage, done, total: None)


@contextmanager
def watched_by(watcher: Watcher) -> Iterator[None]:
    token = _watcher.set(watcher)
    try:
        yield
    finally:
        _watcher.reset(token)


def report(stage: str, done: int = 0, total: int = 1) -> None:
    _watcher.get()(stage, done, total)


def tracked[Item](stage: str, items: Iterable[Item], total: int) -> Iterator[Item]:
    report(stage, 0, total)
    for done, item in enumerate(items, start=1):
        yield item
        report(stage, done, total)
