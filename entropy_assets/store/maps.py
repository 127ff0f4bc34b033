"""The store as users see it."""

from collections import deque
from contextlib import suppress
from dataclasses import replace
from datetime import date
from pathlib import Path
from typing import Any, Literal, NamedTuple

import pandas as pd

from entropy_assets.checks import CheckReport, check_challenger, check_gate, check_map, check_table
from entropy_assets.drafts import remove
from entropy_assets.engines.local.rows import LocalRows
from entropy_assets.errors import CheckError, DataError, MapError, OptionError, suggestion
from entropy_assets.files import Location, as_path, reaching
from entropy_assets.model import Comparison, EntropyMap, Reading, loading, read_document
from entropy_assets.progress import log as notices
from entropy_assets.scorecard import Scorecard
from entropy_assets.store.history import PASSED, Event, History, log, read_log
from entropy_assets.store.pointer import Move, Pointer
from entropy_assets.store.root import VERSION, Root
from entropy_assets.store.shown import Shown
from entropy_assets.tables import open_table, stamp_of


class Proposal(NamedTuple):
    """What came of offering a version to the gate. A held one's reasons are in `gate`."""

    version: str
    outcome: Literal["promoted", "unchanged", "held", "rolled back", "waiting"]
    gate: CheckReport = CheckReport(())

    def raise_if_held(self, store: Path) -> None:
        if self.outcome == "held":
            reasons = "".join(f"\n{own.name}: {own.message}" for own in self.gate.failures)
            raise CheckError(
                f"Version {self.version} is held, and the current one stays live.{reasons}\n"
                "Mend the data, or promote it all the same: "
                f"entropy-assets promote {store} {self.version}"
            )


class MapStore:
    """Immutable maps, a pointer to the current one, and a record of what happened to each.

    In a folder named `maps`, it also governs the training tables beside it. No file is ever edited
    in place, so runs may share a store and may be killed at any point.
    """

    def __init__(self, folder: Location) -> None:
        self.folder = as_path(folder)
        self.root = Root.around(self.folder)
        self._shown = Shown(self.root, self._is_training_table)
        self.pointer = Pointer(self.folder, self._shown)

    def put(self, emap: EntropyMap, data: str = "") -> str:
        """Keep a map without making it current. `data` says what it was fitted on."""
        is_kept = is_latest = False
        # A damaged map or log counts as absent, so that a refit mends it.
        with suppress(MapError):
            is_kept = self.get(emap.version) == emap
            is_latest = self._history(with_promotions=False).latest == emap.version
        if not is_latest:
            log(self.folder, "fitted", emap.version, f"{data}, {emap.rows:,} rows".lstrip(", "))
        if not is_kept:
            emap.save(self.path(emap.version))
        return emap.version

    def get(self, version: str) -> EntropyMap:
        """A version, or "current", or "latest" for the last one fitted."""
        version = self.resolve(version)
        emap = EntropyMap.load(self.path(version))
        if emap.version != version:
            raise MapError(f"{self.path(version)} holds version {emap.version}. Restore the file.")
        return emap

    def resolve(self, name: str) -> str:
        """The kept version that a name stands for."""
        version: str | None = name
        if name == "latest":
            version = self._history(with_promotions=False).latest
        elif name == "current" and not (version := self.current_version()):
            remedy = self._if_a_root() or "Run a fit, or promote a version."
            raise MapError(f"The store {self.folder} has no current map. {remedy}")
        with reaching(self.folder, "read"):
            if version and self.path(version).is_file():
                return version
        known = self.versions()
        hint = suggestion(version or name, known) if known else "It is empty: run a fit first."
        hint = self._if_a_root() or hint
        raise MapError(f"The store {self.folder} has no version {version or name!r}. {hint}")

    def current(self) -> EntropyMap:
        return self.get("current")

    def current_version(self) -> str | None:
        return self.pointer.read().version

    def as_of(self, when: str | date) -> EntropyMap:
        """The map that was current then. A time with no zone is in UTC, and a date is its start."""
        moment = pd.NaT
        if isinstance(when, str | date):
            moment = pd.to_datetime(when, utc=True, format="ISO8601", errors="coerce")
        if pd.isna(moment):
            raise OptionError(
                f"{when!r} is no time. Give a datetime, or text such as '2026-03-31'."
            )
        history = self._history()
        if version := history.current_at(moment):
            return self.get(version)
        since = "It has promoted none."
        if history.promotions:
            since = f"Its first promotion was at {history.promotions[0].at:%Y-%m-%d %H:%M} UTC."
        raise MapError(
            f"The store {self.folder} had no current map at {moment:%Y-%m-%d %H:%M} UTC. {since}"
        )

    def table(self, version: str = "current") -> Path:
        """Where a version's training table is kept, encoded out of fold."""
        version = self.resolve(version)
        with reaching(self.root.folder, "read"):
            if self.root.table(version).exists():
                return self.root.table(version)
        if self._shown.version() == version:  # as an earlier release left it
            return self.root.encoded
        raise MapError(
            f"Version {version} has no stored training table. {self._how_to_rebuild(version)}"
        )

    def model(self, version: str = "current") -> Scorecard:
        """A version's scorecard, if it was fitted with `model`."""
        version = self.resolve(version)
        if self._has_model(version):
            return self.root.load_model(version)
        remedy = "Fit with model=True, and promote that version."
        if self.get(version).spec.model:
            remedy = self._how_to_rebuild(version)
        raise MapError(f"Version {version} has no model. {remedy}")

    def promote(self, version: str, note: str = "") -> CheckReport:
        """Make a kept version the current one, if it passes its checks. An older one rolls back."""
        emap = self.get(version)
        report = check_map(emap) + self.audit(emap)
        report.raise_if_failed()
        if self._has_model(emap.version):
            self.model(emap.version)  # a damaged one must not go live
        wanted, had_table = Move(emap.version, "person", note), self._shown.version()
        self.pointer.move(lambda now: wanted if note or now != emap.version else None, by_hand=True)
        self.pointer.mend()
        # Taking a table away gives a notice of its own.
        if not (had_table or self._shown.version()) and self.root.versions_with_tables():
            notices.warning("It has no stored table. %s", self._how_to_rebuild(emap.version))
        return report

    def propose(self, version: str) -> Proposal:
        """Promote a version unattended: not if the gate holds it, or if it was rolled back."""
        candidate = self.get(version)
        check_map(candidate).raise_if_failed()
        proposal = Proposal(candidate.version, "unchanged")

        def decide(current: str | None) -> Move | None:
            nonlocal proposal
            proposal = self._judge(current, candidate)
            if proposal.outcome != "promoted":
                return None
            self.table(candidate.version)  # only a whole release goes live by itself
            if candidate.spec.model:
                self.model(candidate.version)
            return Move(candidate.version, "gate", PASSED)

        self.pointer.move(decide)
        self.pointer.mend()
        reasons = "; ".join(failure.message for failure in proposal.gate.failures)
        if proposal.outcome in ("held", "rolled back"):
            history, reasons = self._history(), reasons or "the same fit was rolled back"
            is_known = reasons == history.hold_of(candidate.version)
            if not is_known and candidate.version not in history.rolled_back:
                log(self.folder, "held", candidate.version, reasons)
        return proposal

    def audit(self, emap: EntropyMap) -> CheckReport:
        """Read a stored table whole, and check it. A folder of Spark's is too large for that."""
        path = self.root.table(emap.version)
        with reaching(path, "read"):
            if not path.exists() or (path.is_dir() and stamp_of(path)):
                return CheckReport(())
        try:
            table = open_table(path)
            # The checks read the features, and this the rest.
            deque(table.batches(sorted({*table.names} - {*emap.feature_names})), maxlen=0)
            return check_table(emap, LocalRows(table, Reading()))
        except DataError as error:
            raise MapError(
                f"{path} is damaged or unreadable. {self._how_to_rebuild(emap.version)}"
            ) from error

    def advise(self, version: str) -> Proposal:
        """What the gate says of a version that waits for a person. Its failures only warn."""
        proposal = self._judge(self.current_version(), self.get(version))
        if proposal.outcome not in ("promoted", "held"):
            return proposal
        warnings = tuple(replace(result, blocking=False) for result in proposal.gate.results)
        return Proposal(proposal.version, "waiting", CheckReport(warnings))

    def prune(self, keep: int = 0, *, dry_run: bool = False) -> list[str]:
        """Delete old training tables, and return their versions. Maps and reports stay.

        The current version and the last one fitted keep theirs, as do the `keep` others that were
        fitted or promoted last.
        """
        if keep < 0:
            raise OptionError(f"keep cannot be {keep!r}. Give 0 or more.")
        self.resolve("latest")  # says so if this is no store
        history = self._history()
        spare = self.root.versions_with_tables() - {history.latest, self.current_version()}
        used = [own.version for own in history.events if own.event in ("fitted", "promoted")]
        newest_first = dict.fromkeys(reversed([*history.versions, *used]))
        old = [own for own in newest_first if own in spare and own in history.kept][keep:]
        if dry_run or not old:
            return old
        pruned = []
        for version in old:
            if version != self.current_version():
                log(self.folder, "pruned", version, "its training table was deleted")
                with reaching(self.root.table(version), "delete"):
                    remove(self.root.table(version))
                pruned.append(version)
        self.pointer.mend()  # a version promoted meanwhile gets its table back from the copy
        return pruned

    def versions(self) -> list[str]:
        """Oldest first."""
        return self._history(with_promotions=False).versions

    def history(self) -> pd.DataFrame:
        """A row for each fit, hold, promotion and pruning: `at`, `event`, `version`, `detail`."""
        events = self._history().events
        rows = [(at.isoformat(timespec="microseconds"), *rest) for at, *rest in events]
        return pd.DataFrame(rows, columns=Event._fields)

    def to_frame(self) -> pd.DataFrame:
        """A row per version: its fit, its last promotion, its status, and if it has a table."""
        with_tables = {*self.root.versions_with_tables(), self._shown.version() or ""}
        return self._history().to_frame(self.current_version(), with_tables)

    def path(self, version: str) -> Path:
        if not VERSION.fullmatch(version):
            raise MapError(f"{version!r} is not a map version. A version is 16 hexadecimal digits.")
        return self.folder / f"{version}.json"

    def _how_to_rebuild(self, version: str) -> str:
        return (
            "To rebuild it from the rows that it was fitted on, run: "
            f"entropy-assets rebuild {self.folder} {version} DATA"
        )

    def _if_a_root(self) -> str:
        with reaching(self.folder, "read"):
            inner = self.folder / "maps"
            return f"Did you mean {inner}?" if inner.is_dir() else ""

    def _judge(self, current: str | None, candidate: EntropyMap) -> Proposal:
        if current == candidate.version:
            return Proposal(candidate.version, "unchanged")
        history = self._history()
        if candidate.version in history.rolled_back or any(
            self._repeats(candidate, version) for version in filter(None, history.rolled_back)
        ):
            return Proposal(candidate.version, "rolled back")
        gate = check_gate(self.get(current) if current else None, candidate)
        if candidate.spec.model or (current and self._has_model(current)):
            comparison = self._comparison(candidate.version, current) if current else None
            gate += check_challenger(comparison, has_model=bool(candidate.spec.model))
        return Proposal(candidate.version, "promoted" if gate.success else "held", gate)

    def _has_model(self, version: str) -> bool:
        with reaching(self.root.folder, "read"):
            return self.root.model(version).exists()

    def _comparison(self, challenger: str, champion: str) -> Comparison | None:
        path = self.root.comparison(challenger, champion)
        with reaching(path, "read"):
            if not path.exists():
                return None
        with loading(path, "a comparison"):
            return Comparison.model_validate(read_document(path, "a comparison"))

    def _repeats(self, candidate: EntropyMap, version: str) -> bool:
        with suppress(MapError):
            return candidate.could_repeat(self.get(version))
        return False

    def _history(self, *, with_promotions: bool = True) -> History:
        with reaching(self.folder, "read"):
            kept = {own.stem for own in self.folder.glob("*.json") if VERSION.fullmatch(own.stem)}
        promotions = self.pointer.promotions() if with_promotions else []
        return History(read_log(self.folder), promotions, kept)

    def _is_training_table(self, stamp: dict[str, Any]) -> bool:
        with suppress(MapError):
            version = self.resolve(self.path(str(stamp.get("version"))).stem)
            if stamp.get("out_of_fold"):
                return True
            emap = self.get(version)
            return not emap.spec.folds and stamp.get("rows") == emap.rows + emap.unlabelled_rows
        return False
