"""Writes that are whole or absent."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from uuid import uuid4

from entropy_assets.errors import DataError

Location = str | os.PathLike[str]


@contextmanager
def draft_of(path: Location) -> Iterator[Path]:
    """A hidden file beside `path`, which is deleted unless it is committed."""
    final = Path(path).expanduser()
    draft = final.with_name(f".{uuid4().hex[:12]}.{final.name}")
    try:
        final.parent.mkdir(parents=True, exist_ok=True)
        yield draft
    except OSError as error:
        raise DataError(
            f"Cannot write {final}: {error.strerror or error}. Check the path, its permissions and the free space."
        ) from error
    finally:
        with suppress(OSError):
            draft.unlink()


def commit(draft: Path, path: Location) -> None:
    with draft.open("rb+") as written:
        os.fsync(written.fileno())
    draft.replace(Path(path).expanduser())


@contextmanager
def replacing(path: Location) -> Iterator[Path]:
    """A draft that takes the place of `path` if the block ends well."""
    with draft_of(path) as draft:
        yield draft
        commit(draft, path)


def write_text(path: Location, text: str) -> None:
    with replacing(path) as draft:
        draft.write_text(text, encoding="utf-8")
