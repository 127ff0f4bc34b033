"""How much of the machine to use. No setting changes a result."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import IO, Any

import pyarrow as pa
from pydantic import ByteSize, TypeAdapter

from entropy_assets.errors import DataError, OptionError

# Settings live in the environment, so that they reach the processes that Dagster starts.
_PREFIX = "ENTROPY_ASSETS_"
_LEAST_MEMORY = 100e6
_BYTES = TypeAdapter(ByteSize)


def configure(
    *,
    threads: int | str | None = None,
    memory_limit: str | None = None,
    spill_folder: str | os.PathLike | None = None,
) -> None:
    """Set how much of the machine to use, for this process and those that it starts.

    Args:
        threads: By default, one for each core. Also ENTROPY_ASSETS_THREADS.
        memory_limit: The working memory, such as "2GB". Also ENTROPY_ASSETS_MEMORY_LIMIT.
        spill_folder: Where temporary files go. Also ENTROPY_ASSETS_SPILL_FOLDER.
    """
    given = {
        "THREADS": None if threads is None else _as_threads(str(threads)),
        "MEMORY_LIMIT": None if memory_limit is None else _as_bytes(str(memory_limit)),
        "SPILL_FOLDER": spill_folder and os.fspath(spill_folder),
    }
    os.environ.update({_PREFIX + name: str(own) for name, own in given.items() if own is not None})


@contextmanager
def configured(**machine: Any) -> Iterator[None]:
    """`configure`, for one block."""
    before = {name: own for name, own in os.environ.items() if name.startswith(_PREFIX)}
    configure(**machine)
    try:
        yield
    finally:
        for name in [name for name in os.environ if name.startswith(_PREFIX)]:
            del os.environ[name]
        os.environ.update(before)


def threads() -> int:
    return _as_threads(os.environ.get(f"{_PREFIX}THREADS") or str(pa.cpu_count()))


def memory_bytes() -> int | None:
    given = os.environ.get(f"{_PREFIX}MEMORY_LIMIT")
    return _as_bytes(given) if given else None


@contextmanager
def scratch_folder() -> Iterator[Path]:
    with TemporaryDirectory(
        prefix="entropy-assets-", dir=_spill_folder(), ignore_cleanup_errors=True
    ) as folder:
        yield Path(folder)


def scratch_file() -> IO[bytes]:
    return TemporaryFile(prefix="entropy-assets-", dir=_spill_folder())


@contextmanager
def within_memory(own_error: type[Exception] = MemoryError) -> Iterator[None]:
    """Names the setting if memory runs out. `own_error` is a library's way to say so."""
    try:
        yield
    except (MemoryError, own_error) as error:
        limit = memory_bytes()
        remedy = (
            f"Raise memory_limit, which is {ByteSize(limit).human_readable(decimal=True)}"
            if limit
            else "Set memory_limit below what is free, so that more goes to disk"
        )
        raise DataError(
            f"There is too little memory for this table. {remedy}, or lower threads."
        ) from error


def _spill_folder() -> str | None:
    parent = os.environ.get(f"{_PREFIX}SPILL_FOLDER") or None
    if parent and not os.path.isdir(parent):
        raise OptionError(f"The spill folder {parent} does not exist. Create it, or name another.")
    return parent


def _as_threads(text: str) -> int:
    if not text.isdecimal() or not int(text):
        raise OptionError(f"threads cannot be {text!r}. Give a whole number from 1.")
    return int(text)


def _as_bytes(text: str) -> int:
    with suppress(ValueError):
        if (size := _BYTES.validate_python(text)) >= _LEAST_MEMORY:
            return size
    raise OptionError(
        f"memory_limit cannot be {text!r}. Give 100MB or more, with its unit, as in '2GB'."
    )
