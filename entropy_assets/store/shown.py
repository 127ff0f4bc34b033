"""The table at a fixed name, which follows the current version."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from entropy_assets.drafts import commit, copy, create, draft_beside, draft_of, remove, sweep
from entropy_assets.errors import MapError
from entropy_assets.files import is_remote, reaching
from entropy_assets.progress import log
from entropy_assets.store.root import Root
from entropy_assets.tables import stamp_of


@dataclass(frozen=True)
class Shown:
    """`encoded.parquet`: a copy of one version's table or, if that is a folder, a link to it."""

    root: Root
    is_training_table: Callable[[dict[str, Any]], bool]  # of the store, going by its stamp

    def version(self) -> str | None:
        """None if the file is absent, or is someone else's."""
        return self._version_of(self.root.encoded)

    def is_right_for(self, version: str | None) -> bool:
        with reaching(self.root.encoded, "read"):
            if version and self.root.table(version).exists():
                return self.version() == version and self._is_stored(self.root.encoded)
            return self.version() is None

    def save(self, successor: str | None) -> None:
        """Make sure that the file is not lost to a `successor`. Earlier releases kept no copy."""
        encoded = self.root.encoded
        with reaching(encoded, "read"):
            if not encoded.exists() or self._is_stored(encoded):
                return
            if not self.version() and not self.root.table(successor or "").exists():
                return  # it is someone else's, and will stay where it is
        # It may be replaced at any moment, so the copy is what is judged.
        with draft_of(encoded) as draft, suppress(FileNotFoundError):
            copy(encoded, draft)
            version = self._version_of(draft)
            is_adopted = version and create(draft, self.root.table(version))
            if not is_adopted and not self._is_stored(draft):
                self.root.keep(encoded, draft)

    @contextmanager
    def draft(self, version: str | None) -> Iterator[Path | None]:
        """Beside the file, what is to take its place; None if the version has no table."""
        encoded, table = self.root.encoded, self.root.table(version or "")
        with reaching(encoded, "write"):
            if not table.exists():
                yield None
                return
            if stamp_of(table).get("version") != version:
                raise MapError(f"{table} is damaged. Restore it, or delete it to do without.")
            sweep(self.root.folder, only_drafts=True)
            draft = draft_beside(encoded)
            try:
                if table.is_dir():
                    draft.symlink_to(table.relative_to(self.root.folder), target_is_directory=True)
                else:
                    copy(table, draft)
                yield draft
            finally:
                with suppress(OSError):
                    remove(draft)

    def replace(self, draft: Path | None) -> None:
        """Nothing happens if someone has taken the draft away."""
        with reaching(self.root.encoded, "write"), suppress(FileNotFoundError):
            if draft:
                commit(draft, self.root.encoded)
            elif former := self.version():
                remove(self.root.encoded)
                log.warning(
                    "The current version has no stored table, so there is no %s until you run "
                    "entropy-assets rebuild. That of version %s is kept as %s.",
                    self.root.encoded,
                    former,
                    self.root.table(former),
                )

    def _version_of(self, path: Path) -> str | None:
        stamp = stamp_of(path)
        return stamp["version"] if stamp and self.is_training_table(stamp) else None

    def _is_stored(self, path: Path) -> bool:
        """An edit keeps a table's stamp, but not its size."""
        if version := self._version_of(path):
            with suppress(FileNotFoundError):
                if not is_remote(path) and path.is_dir():
                    return path.samefile(self.root.table(version))
                return path.stat().st_size == self.root.table(version).stat().st_size
        return False
