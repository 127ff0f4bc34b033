"""Times contenders in turn, so that a slow spell of the machine meets them all."""

import tempfile
import time
from pathlib import Path

MOST_TURNS = 5
LEAST_IN_A_TURN = 0.1  # seconds; a quick call is repeated, so that it has the cache to itself
LONG_ENOUGH = 10  # seconds; a contender that has had these takes no more turns


def best_of_turns(*works, turns=MOST_TURNS):
    """The least seconds that each took."""
    times = [[] for _ in works]
    for _ in range(turns):
        for work, own in zip(works, times, strict=True):
            end = time.perf_counter() + LEAST_IN_A_TURN
            while (start := time.perf_counter()) < end and sum(own) < LONG_ENOUGH:
                work()
                own.append(time.perf_counter() - start)
    return [min(own) for own in times]


def once_each(jobs_in, only=""):
    """The seconds of one call of each job whose name holds `only`. The jobs share a new folder."""
    seconds = {}
    with tempfile.TemporaryDirectory() as folder:
        for name, job in jobs_in(Path(folder)).items():
            if only in name:
                start = time.perf_counter()
                job()
                seconds[name] = time.perf_counter() - start
    return seconds
