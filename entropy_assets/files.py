"""Locations, local or remote, and writes that are whole or absent."""

import glob
import os
import re
import shutil
import time
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any, cast
from uuid import uuid4

from entropy_assets.errors import DataError, OptionError
from entropy_assets.settings import scratch_folder

Location = str | os.PathLike[str]

_DRAFT = re.compile(r"\.[0-9a-f]{12}\..+")
_REMOTE_LIBRARIES = ("botocore", "aiobotocore", "aiohttp", "fsspec")
_SECONDS_TO_ABANDON = 24 * 3600


def is_location(data: Any) -> bool:
    return isinstance(data, str | os.PathLike) or hasattr(data, "storage_options")


def as_path(location: Location) -> Path:
    """A URL such as s3://bucket/key gives a universal path, which is used as a `Path` is."""
    given: Any = location
    if is_remote(given):
        return Path(given.path) if given.protocol in ("", "file", "local") else given
    text = os.fspath(location)
    if not (url := re.match(r"([a-z][a-z0-9+]+)://([^/]*)", text)):
        return Path(text).expanduser()
    # A location is shown in messages and metadata, and kept in the store's log.
    if re.search(r":.*@", url[2]) or re.search(r"\?.*=", text):
        raise OptionError(
            f"A {url[1]}:// location must not hold credentials or a query. "
            "Set them in the environment."
        )
    try:
        from upath import UPath

        path = UPath(text, use_listings_cache=False)
        path.fs  # noqa: B018 - fails now, not at first use, if the file system is not installed
    except (ImportError, ValueError) as error:
        raise OptionError(
            f"Cannot use {text}: {error}. For s3://, install the extra s3."
        ) from error
    return as_path(cast(Location, path))


def is_remote(path: Path) -> bool:
    return hasattr(path, "storage_options")


@contextmanager
def reaching(path: Path, verb: str) -> Iterator[None]:
    """Names the location in a failure. Remote stores raise errors of their own kinds."""
    try:
        yield
    except Exception as error:
        if not (isinstance(error, OSError) or type(error).__module__.startswith(_REMOTE_LIBRARIES)):
            raise
        remedy = (
            "the address and the credentials"
            if is_remote(path)
            else "the path, its permissions and the free space"
        )
        raise DataError(
            f"Cannot {verb} {path}: {getattr(error, 'strerror', None) or error}. Check {remedy}."
        ) from error


def find_files(location: Location) -> tuple[list[Path], Path]:
    """The files of a path, folder or glob in a fixed order, and the folder that they share."""
    path = as_path(location)
    with reaching(path, "read"):
        if path.is_file():
            return [path], path.parent
        if path.is_dir():
            root, pattern = path, "**/*"
        else:
            root = next(
                (parent for parent in path.parents if not glob.has_magic(str(parent))), path
            )
            pattern = "/".join(path.parts[len(root.parts) :])
        found = [each for each in root.glob(pattern) if each.is_file()] if pattern else []
    # Spark, pyarrow and Excel keep their own records under names that start with _, . or ~.
    files = [f for f in found if not any(part[0] in "._~" for part in f.parts[len(root.parts) :])]
    if not files:
        raise DataError(f"There is no file at {path}. Check the path.")
    return sorted(files, key=str), root


def refuse_overwriting(out: Path, inputs: Iterable[Path]) -> None:
    local = not is_remote(out) and out.exists()
    if any(
        out.samefile(path) if local and not is_remote(path) else str(out) == str(path)
        for path in inputs
    ):
        raise DataError(f"The output {out} is also an input. Choose another name.")


@contextmanager
def draft_of(location: Location) -> Iterator[Path]:
    """A local file to write, which is deleted unless it is committed."""
    final = as_path(location)
    with (
        reaching(final, "write"),
        scratch_folder() if is_remote(final) else nullcontext(final.parent) as folder,
    ):
        folder.mkdir(parents=True, exist_ok=True)
        draft = folder / f".{uuid4().hex[:12]}.{final.name}"
        try:
            yield draft
        finally:
            _remove(draft)


def commit(draft: Path, location: Location) -> None:
    """By a rename, or by an upload: an object store shows an object only once it is whole."""
    final: Any = as_path(location)
    if is_remote(final):
        final.fs.put_file(str(draft), final.path)
    elif draft.is_dir() or (final / "_SUCCESS").exists():
        _swap(draft, final)
    else:
        with draft.open("rb+") as written:
            os.fsync(written.fileno())
        draft.replace(final)


def _swap(draft: Path, final: Path) -> None:
    """For the folders that Spark writes, which no single rename can replace."""
    if final.is_dir() and not (final / "_SUCCESS").exists():
        raise DataError(f"{final} is a folder that Spark did not write. Choose another name.")
    old = final.with_name(f".{uuid4().hex[:12]}.{final.name}")
    with suppress(FileNotFoundError):
        final.rename(old)
    draft.rename(final)
    _remove(old)


def _remove(path: Path) -> None:
    if path.is_dir() and not is_remote(path):
        shutil.rmtree(path, ignore_errors=True)
    else:
        path.unlink(missing_ok=True)


@contextmanager
def replacing(location: Location) -> Iterator[Path]:
    """A draft that takes the place of `location` if the block ends well."""
    with draft_of(location) as draft:
        yield draft
        commit(draft, location)


def write_text(location: Location, text: str) -> None:
    with replacing(location) as draft:
        draft.write_text(text, encoding="utf-8")


def read_bytes(path: Any) -> bytes:
    """In one request, so that a remote file cannot change between two."""
    return path.fs.cat_file(path.path, start=0) if is_remote(path) else path.read_bytes()


def fetch(path: Path, folder: Path) -> Path:
    """A local copy of a remote file."""
    with (
        reaching(path, "read"),
        path.open("rb") as remote,
        (folder / path.name).open("wb") as local,
    ):
        shutil.copyfileobj(remote, local)
    return folder / path.name


def locked(folder: Path) -> AbstractContextManager[Any]:
    """Object stores have no lock. There each file is still whole, and its last writer wins."""
    from filelock import FileLock

    return nullcontext() if is_remote(folder) else FileLock(folder / ".publishing.lock")


def sweep(folder: Path, *, only_drafts: bool) -> None:
    """Delete what runs that were killed left behind, once it is a day old."""
    for path in list(folder.glob("*")):
        with suppress(OSError):
            is_ours = _DRAFT.fullmatch(path.name) or not only_drafts
            if is_ours and time.time() - path.stat().st_mtime > _SECONDS_TO_ABANDON:
                _remove(path)
