"""A column's layout: its kind, the slots to count it in, and the methods to try on those counts."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from entropy_assets.errors import OptionError, listing
from entropy_assets.model.groups import Axis
from entropy_assets.model.slots import Slots
from entropy_assets.model.spec import ColumnSpec, Kind
from entropy_assets.spelling import levels

MAX_GROUPS = 16
RARE_ROWS = 5

Method = Literal["optimal", "ranked", "tree", "mdlp", "merge", "unmerged", "fixed", "leaves"]


@dataclass(frozen=True)
class Trial:
    """`name` is what the user calls it and `method` the SQL that runs. `pinned` ties slots to atoms."""

    name: str
    method: Method
    pinned: dict[int, int] = field(default_factory=dict)


@dataclass(frozen=True)
class Layout:
    slots: Slots
    kind: Kind | Literal["interaction"]
    options: ColumnSpec
    trials: tuple[Trial, ...]
    ordered: bool = False
    others: bool = False  # levels that are not listed are counted in one more slot
    gaps: tuple[np.ndarray, np.ndarray] | None = (
        None  # the values on each side of an edge that may move
    )
    identifier: bool = False
    axes: tuple[Axis, ...] = ()
    sizes: np.ndarray = field(
        default_factory=lambda: np.zeros(0, np.int64)
    )  # once counted, the rows in slots 1 and up

    @property
    def gated(self) -> bool:
        """Groups that the user fixed are kept, signal or not."""
        return self.trials[0].method not in ("fixed", "unmerged", "leaves")

    def slots_met(self) -> list[list[int]]:
        """For each axis of an interaction, its intervals and the other slots that hold rows."""
        grid = self.sizes.reshape([axis.slots().size for axis in self.axes])
        met = []
        for at, axis in enumerate(self.axes):
            rows = np.moveaxis(grid, at, 0).reshape(grid.shape[at], -1).sum(axis=1)
            slots = enumerate(rows, start=axis.slots().lowest)
            met.append([slot for slot, n in slots if n or (slot > 0 and axis.cuts is not None)])
        return met


def special_codes(name: str, options: ColumnSpec) -> dict[str, tuple[str, ...]]:
    if isinstance(options.special, dict):
        named = {
            label: tuple(levels.spelled_options(codes)) for label, codes in options.special.items()
        }
    else:
        named = {code: (code,) for code in levels.spelled_options(options.special)}
    refuse_repeats(name, "special code", [code for codes in named.values() for code in codes])
    return named


def wants_levels(options: ColumnSpec) -> bool:
    return options.kind not in (None, "continuous") or bool(options.groups or options.order)


def wants_intervals(options: ColumnSpec) -> bool:
    return options.kind == "continuous" or "cuts" in options.model_fields_set


def asked_kind(options: ColumnSpec) -> Kind | None:
    return (
        "categorical"
        if wants_levels(options)
        else "continuous"
        if wants_intervals(options)
        else None
    )


def pins_to(atoms: np.ndarray) -> dict[int, int]:
    return dict(enumerate((atoms + 1).tolist(), start=1))


def refuse_repeats(name: str, what: str, items: Iterable[object]) -> None:
    if repeated := [item for item, times in Counter(items).items() if times > 1]:
        raise OptionError(f"Column {name!r} names the {what} {listing(repeated)} twice. Keep one.")
