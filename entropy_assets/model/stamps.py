"""What an encoding reports, and the stamp that it leaves on its table."""

import json
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

# The stamp is in `DataFrame.attrs`, or under the key of a Parquet file's metadata that pandas
# reads into them.
STAMP = "entropy_assets"
STAMP_IN_FILE = b"PANDAS_ATTRS"
STAMP_BESIDE_FILES = "_entropy_assets.json"  # in a folder that Spark wrote
STAMP_COLUMN = "entropy_version"  # with the option `stamp`
_MET = ("missing", "unseen", "infinite")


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
    has_counts: bool = True  # of those values; Spark counts only the rows

    def add(self, other: EncodeReport) -> None:
        """Counts what it met too."""
        for name in _MET:
            getattr(self, name).update(getattr(other, name))

    def in_advance(self) -> dict[str, Any]:
        """What is known before any row is read, and so can go in a file's schema."""
        return {"version": self.version, "rows": self.rows, "out_of_fold": self.out_of_fold}

    def stamp(self) -> dict[str, Any]:
        met = {name: dict(+getattr(self, name)) for name in _MET}
        return self.in_advance() | met

    def file_metadata(self) -> dict[bytes, bytes]:
        return {STAMP_IN_FILE: json.dumps({STAMP: self.in_advance()}).encode()}
