"""How the time and memory of `fit_encode` grow with ten times the rows, columns or levels.

python benchmarks/growth.py
"""

import multiprocessing
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from workloads import LEVELS, mixed

import entropy_assets as ea

SHAPES = {
    "200,000 × 30": (200_000, 20, LEVELS),
    "10× the rows": (2_000_000, 20, LEVELS),
    "10× the columns": (200_000, 200, LEVELS * 10),
    "1M × 4, 10,000 levels": (1_000_000, 0, (10_000,) * 4),
    "10× the levels": (1_000_000, 0, (100_000,) * 4),
}


def resident_megabytes(field):
    """Linux only."""
    lines = Path("/proc/self/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith(field)) / 1e3


def time_and_memory(work):
    """Seconds, and the peak megabytes beyond what the process held before."""
    Path("/proc/self/clear_refs").write_text("5")  # resets the peak
    before, start = resident_megabytes("VmRSS"), time.perf_counter()
    work()
    return time.perf_counter() - start, resident_megabytes("VmHWM") - before


def fresh_processes():
    return ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), max_tasks_per_child=1)


def measured(shape):
    ea.fit_encode(mixed(1000), target="y")
    table = mixed(*shape, seed=2)
    return time_and_memory(lambda: ea.fit_encode(table, target="y"))


def main():
    with fresh_processes() as pool:
        for name, (seconds, peak) in zip(SHAPES, pool.map(measured, SHAPES.values()), strict=True):
            print(f"{name:<24}{seconds:6.2f} s {peak:6.0f} MB", flush=True)


if __name__ == "__main__":
    main()
