"""What every engine's encoding offers, and what it reports."""

import json
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol

from entropy_assets.model.entropy_map import EntropyMap
from entropy_assets.tables.table import STAMP, STAMP_IN_FILE, Header


@dataclass
class EncodeReport:
    """What an encoding met: for each column, the rows that were missing, unseen or infinite."""

    version: str
    rows: int
    out_of_fold: bool
    missing: Counter[str] = field(default_factory=Counter)
    unseen: Counter[str] = field(default_factory=Counter)
    infinite: Counter[str] = field(default_factory=Counter)
    path: Path | None = None

    def in_advance(self) -> dict[str, Any]:
        """What is known before any row is read, and so can go in a file's schema."""
        return {"version": self.version, "rows": self.rows, "out_of_fold": self.out_of_fold}

    def stamp(self) -> dict[str, Any]:
        return self.in_advance() | {
            name: dict(+getattr(self, name)) for name in ("missing", "unseen", "infinite")
        }

    def file_metadata(self) -> dict[bytes, bytes]:
        return {STAMP_IN_FILE: json.dumps({STAMP: self.in_advance()}).encode()}


class Encoding(Protocol):
    """A plan, ready to run on a table."""

    carried: list[str]
    report: EncodeReport

    def result(self, data: Any) -> Any:
        """As the kind of table that `data` is."""

    def write(self, path: Path) -> None: ...


def carried_columns(emap: EntropyMap, table: Header) -> list[str]:
    """The keys, and the target if it is there, once the table is known to hold all that the map reads."""
    table.require([*emap.spec.keys, *emap.sources])
    return [name for name in (*emap.spec.keys, emap.spec.target) if name and name in table]
