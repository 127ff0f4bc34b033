"""Locations, local or remote, and the files at them."""

import glob
import hashlib
import os
import re
import shutil
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import takewhile
from pathlib import Path
from typing import Any, cast

from entropy_assets.errors import DataError, OptionError, listing

Location = str | os.PathLike[str]

DELTA_LOG = "_delta_log"
# What shows that a folder's own log says which of its files hold live rows.
_TABLE_LOGS = {
    "Delta": f"{DELTA_LOG}/*",
    "Iceberg": "metadata/*.metadata.json",
    "Hudi": ".hoodie/*",
}

_REMOTE_LIBRARIES = ("botocore", "aiobotocore", "aiohttp", "fsspec")
_CONNECTIONS = 10  # as many as botocore keeps open


class Files(tuple[Location, ...]):
    """Several locations that are read as one table."""

    def __str__(self) -> str:
        return listing(map(str, self))


def is_location(data: Any) -> bool:
    return isinstance(data, str | os.PathLike | Files) or hasattr(data, "storage_options")


def as_path(location: Location) -> Path:
    """A URL such as s3://bucket/key gives a universal path, which is used as a `Path` is."""
    given: Any = location
    if is_remote(given):
        return Path(given.path) if given.protocol in ("", "file", "local") else _uncached(given)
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

        path: Any = _uncached(UPath(text))
        path.fs  # noqa: B018 - fails now, not at first use, if the file system is not installed
    except (ImportError, ValueError) as error:
        raise OptionError(
            f"Cannot use {text}: {error}. For s3://, install the extra s3."
        ) from error
    return as_path(cast(Location, path))


def _uncached(path: Any) -> Path:
    """A remembered listing would hide what another process has written since."""
    if path.storage_options.get("use_listings_cache") is False:
        return path
    return type(path)(path, use_listings_cache=False)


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


def find_files(location: Location | Files) -> tuple[list[Path], Path]:
    """The files of a path, folder or glob in a fixed order, and the folder that they share.

    A Delta table gives the files of its log.
    """
    if isinstance(location, Files):
        files = [file for each in location for file in find_files(each)[0]]
        shared = (own for own in files[0].parents if all(own in file.parents for file in files))
        return files, next(shared, files[0].parent)
    path = as_path(location)
    with reaching(path, "read"):
        if path.is_file():
            return [path], path.parent
        if log := sorted(path.glob(f"{DELTA_LOG}/*.json"), key=str):
            return log, path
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
    with reaching(path, "read"):
        _refuse_logged_tables(files, root)
    return sorted(files, key=str), root


def _refuse_logged_tables(files: list[Path], root: Path) -> None:
    """Files picked from inside such a table would include rows that were deleted or replaced."""
    root = _absolute(root)
    folders = map(_absolute, {file.parent for file in files})
    inside = {own for each in folders for own in (each, *each.parents) if root in own.parents}
    # A folder named key=value is a partition, and never a table. Iceberg's data lies in `data`.
    above = takewhile(lambda own: "=" in own.name or own.name == "data", [root, *root.parents])
    for folder in {root, *inside, *(own.parent for own in above)}:
        for kind, log in _TABLE_LOGS.items() if "=" not in folder.name else ():
            if next(folder.glob(log), None):
                remedy = "Name that folder itself" if kind == "Delta" else "Pass it as a DataFrame"
                raise DataError(
                    f"{folder} is a table in the {kind} format, whose files also hold rows that "
                    f"were deleted or replaced. {remedy}."
                )


def _absolute(path: Path) -> Path:
    return path if is_remote(path) else path.absolute()


def refuse_overwriting(out: Path, inputs: Iterable[Path]) -> None:
    local = not is_remote(out) and out.exists()
    if any(
        out.samefile(path) if local and not is_remote(path) else str(out) == str(path)
        for path in inputs
    ):
        raise DataError(f"The output {out} is also an input. Choose another name.")


def read_bytes(path: Any) -> bytes:
    """In one request, so that a remote file cannot change between two."""
    return path.fs.cat_file(path.path, start=0) if is_remote(path) else path.read_bytes()


def read_each(read: Callable[[Any], Any], items: Iterable[Any], folder: Path) -> list[Any]:
    """For many small files in `folder`. Remote ones are requested side by side."""
    if not is_remote(folder):
        return list(map(read, items))
    with ThreadPoolExecutor(_CONNECTIONS) as pool:
        return list(pool.map(read, items))


def fetch(path: Path, folder: Path) -> Path:
    """A local copy of a remote file."""
    with (
        reaching(path, "read"),
        path.open("rb") as remote,
        (folder / path.name).open("wb") as local,
    ):
        shutil.copyfileobj(remote, local)
    return folder / path.name


def digest_of(path: Path) -> str:
    """Of the bytes of a file, or of a folder's files."""
    digest = hashlib.sha256()
    for part in find_files(path)[0]:
        with reaching(part, "read"), part.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()[:16]
