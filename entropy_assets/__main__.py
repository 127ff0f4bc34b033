"""The command as a process of its own."""

import gc

from entropy_assets.cli import main

# Dagster and Great Expectations make a million objects as they load. At Python's own threshold, and
# again at exit, the collector spends a quarter of a small run in looking through them.
_OBJECTS_BETWEEN_COLLECTIONS = 200_000


def run() -> None:
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    try:
        main(prog_name="entropy-assets")
    finally:
        gc.freeze()


if __name__ == "__main__":
    run()
