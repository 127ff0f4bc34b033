"""Writes that are whole or absent: a draft under a hidden name, and one step that publishes it."""

import os
import re
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any
from uuid import uuid4

from entropy_assets.errors import DataError
from entropy_assets.files import Location, as_path, is_remote, reaching
from entropy_assets.settings import scratch_folder

_DRAFT = re.compile(r"\.[0-9a-f]{12}\..+")
_SECONDS_TO_ABANDON = 24 * 3600
_SECONDS_BETWEEN_TRIES = (0.05, 0.2, 0.75, 2)


def draft_beside(final: Path) -> Path:
    return final.with_name(f".{uuid4().hex[:12]}.{final.name}")


@contextmanager
def draft_of(location: Location) -> Iterator[Path]:
    """A local file to write, which is deleted unless it is committed."""
    final = as_path(location)
    with (
        reaching(final, "write"),
        scratch_folder() if is_remote(final) else nullcontext(final.parent) as folder,
    ):
        folder.mkdir(parents=True, exist_ok=True)
        draft = draft_beside(folder / final.name)
        try:
            yield draft
        finally:
            remove(draft)


def commit(draft: Any, location: Location) -> None:
    """By a rename, an upload or a copy: an object store shows an object only once it is whole."""
    final: Any = as_path(location)
    if is_remote(draft):
        copy(draft, final)
    elif is_remote(final):
        final.fs.put_file(str(draft), final.path)
    elif _is_folder(draft) or (_is_folder(final) and (final / "_SUCCESS").exists()):
        _swap(draft, final)
    else:
        if draft.is_file():
            with draft.open("rb+") as written:
                os.fsync(written.fileno())
        _replace(draft, final)


def create(draft: Path, final: Any) -> bool:
    """Commit, unless something is there already. Of several that try at once, one succeeds."""
    if is_remote(final):
        with suppress(FileExistsError):
            final.fs.put_file(str(draft), final.path, mode="create")
            return True
        return False
    from filelock import FileLock

    final.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(final.parent / ".lock"):
        if is_new := not final.exists():
            commit(draft, final)
    return is_new


@contextmanager
def replacing(location: Location) -> Iterator[Path]:
    """A draft that takes the place of `location` if the block ends well."""
    with draft_of(location) as draft:
        yield draft
        commit(draft, location)


def write_text(location: Location, text: str) -> None:
    with replacing(location) as draft:
        draft.write_text(text, encoding="utf-8")


def create_text(final: Path, text: str) -> bool:
    with draft_of(final) as draft:
        draft.write_text(text, encoding="utf-8")
        return create(draft, final)


def copy(source: Any, draft: Any) -> None:
    """A file or a folder on a disk; or an object, to a disk or within its store."""
    if is_remote(draft):
        draft.fs.cp_file(source.path, draft.path)
    elif is_remote(source):
        source.fs.get_file(source.path, str(draft))
    else:
        (shutil.copytree if source.is_dir() else shutil.copyfile)(source, draft)


def remove(path: Path) -> None:
    """A folder is first renamed, so that no part of it is ever taken for the whole."""
    if _is_folder(path):
        with suppress(FileNotFoundError):
            shutil.rmtree(path.rename(draft_beside(path)), ignore_errors=True)
    else:
        path.unlink(missing_ok=True)


def sweep(folder: Path, *, only_drafts: bool) -> None:
    """Delete what runs that were killed left behind, once it is a day old."""
    for path in list(folder.glob("*")):
        with suppress(OSError):
            is_ours = _DRAFT.fullmatch(path.name) or not only_drafts
            if is_ours and time.time() - path.stat().st_mtime > _SECONDS_TO_ABANDON:
                remove(path)


def _is_folder(path: Path) -> bool:
    return not is_remote(path) and path.is_dir() and not path.is_symlink()


def _replace(draft: Path, final: Path) -> None:
    """Windows refuses while another program has `final` open, as a virus scanner briefly does."""
    for pause in _SECONDS_BETWEEN_TRIES:
        with suppress(PermissionError):
            draft.replace(final)
            return
        time.sleep(pause)
    try:
        draft.replace(final)
    except PermissionError as error:
        raise DataError(
            f"Cannot replace {final}: {error.strerror}. Close any program that has it open, "
            "and check its permissions."
        ) from error


def _swap(draft: Path, final: Path) -> None:
    """For the folders that Spark writes, which no single rename can replace."""
    if final.is_dir() and not (final / "_SUCCESS").exists():
        raise DataError(f"{final} is a folder that Spark did not write. Choose another name.")
    old = draft_beside(final)
    with suppress(FileNotFoundError):
        final.rename(old)
    draft.rename(final)
    remove(old)
