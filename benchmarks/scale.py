"""Time and peak memory of `entropy-assets run`, Parquet to Parquet, under a memory limit of 1 GB.

    python benchmarks/scale.py [--model] [MILLIONS_OF_ROWS ...]

30 million rows need about 8 GB in the temporary folder.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path


def write_table(path, millions):
    import pyarrow as pa
    import pyarrow.parquet as pq
    from workloads import mixed

    parts = (pa.table(mixed(1_000_000, seed=seed)) for seed in range(millions))
    first = next(parts)
    with pq.ParquetWriter(path, first.schema) as writer:
        writer.write_table(first)
        for part in parts:
            writer.write_table(part)


def measured(*arguments):
    """Seconds and peak resident gigabytes of a new Python process."""
    start = time.perf_counter()
    process = subprocess.Popen([sys.executable, *map(str, arguments)], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{arguments} failed")
    return time.perf_counter() - start, usage.ru_maxrss * (
        1 if sys.platform == "darwin" else 1024
    ) / 1e9


def main():
    flags = [own for own in sys.argv[1:] if own == "--model"]
    for millions in [own for own in sys.argv[1:] if own not in flags] or ("3", "30"):
        with tempfile.TemporaryDirectory() as folder:
            data = Path(folder) / "data.parquet"
            measured(
                __file__, "--write", data, millions
            )  # apart, or its memory would count as the run's
            seconds, peak = measured(
                "-m",
                "entropy_assets",
                "--memory-limit",
                "1GB",
                "run",
                data,
                "--target",
                "y",
                "--out",
                Path(folder) / "out",
                *flags,
            )
            print(f"{millions:>4}M rows {seconds:7.1f} s {peak:5.2f} GB", flush=True)


if __name__ == "__main__":
    write_table(sys.argv[2], int(sys.argv[3])) if sys.argv[1:2] == ["--write"] else main()
