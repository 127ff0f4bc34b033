"""Notices a file that changes while it is read, which would give rows of neither version."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from entropy_assets.errors import DataError
from entropy_assets.files import is_remote, reaching, read_each


class Unchanged:
    """Refuses files that are no longer as they were when it was made."""

    def __init__(self, paths: Sequence[Path]) -> None:
        self._states = (
            dict(zip(paths, read_each(_state_of, paths, paths[0]), strict=True)) if paths else {}
        )

    def verify(self, *paths: Path) -> None:
        """By default, all of them."""
        for path in paths or self._states:
            if _state_of(path) != self._states[path]:
                raise DataError(
                    f"{path} changed while it was being read. Run again once it is written."
                ) from None

    @contextmanager
    def throughout(self, *paths: Path) -> Iterator[None]:
        """A change also explains whatever else went wrong in the block."""
        try:
            yield
        except Exception:
            self.verify(*paths)
            raise
        self.verify(*paths)


def _state_of(path: Any) -> tuple[object, ...] | None:
    with reaching(path, "read"), suppress(FileNotFoundError):
        state = path.stat()
        if is_remote(path):
            return state.st_size, state.st_mtime, state.as_info().get("ETag")
        return state.st_size, state.st_mtime_ns, state.st_ino
    return None
