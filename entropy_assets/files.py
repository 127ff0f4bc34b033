"""Writes that are whole or absent."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from uuid import uuid4

from entropy_assets.errors import DataError

Location = str | os.PathLike[str]


@contextmanager
def replacing(path: Location) -> Iterator[Path]:
    """Yield a temporary path that takes the place of `path` only if the block ends well."""
    final = Path(path).expanduser()
    draft = final.with_name(f".{uuid4().hex[:12]}.{final.name}")
    try:
        final.parent.mkdir(parents=True, exist_ok=True)
        yield draft
        with draft.open("rb+") as written:
            os.fsync(written.fileno())
        draft.replace(final)
    except OSError as error:
        raise DataError(
            f"Cannot write {final}: {error.strerror or error}. "
            "Check the path, its permissions and the free space."
        ) from error
    finally:
        with suppress(OSError):
            draft.unlink()


def write_text(path: Location, text: str) -> None:
    with replacing(path) as draft:
        draft.write_text(text, encoding="utf-8")
