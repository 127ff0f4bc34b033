"""Keeps the most informative columns that do not repeat each other, and says why others went."""

from collections.abc import Mapping, Sequence
from functools import cache

from entropy_assets.contract import Sample, View
from entropy_assets.database import statistics_session
from entropy_assets.errors import OptionError
from entropy_assets.fitting.tallies import joint_counts
from entropy_assets.measure import information
from entropy_assets.model import ColumnMap, Spec, resolve, slots_of

_PAIRS_IN_A_PASS = 2000


def columns_to_drop(
    columns: list[ColumnMap], held_out: Mapping[str, float], sample: Sample, spec: Spec
) -> dict[str, str]:
    """Those that the user drops, and then those that selection does."""
    dropped = {
        name: own.reason or "Its option drop is set."
        for name, own in spec.columns.items()
        if own.drop and any(column.name == name for column in columns)
    }
    if not (left := [column for column in columns if column.name not in dropped]):
        raise OptionError("Every column has the option drop. Keep at least one.")
    return dropped | (_not_selected(left, held_out, sample, spec) if spec.selects else {})


def _not_selected(
    columns: list[ColumnMap], held_out: Mapping[str, float], sample: Sample, spec: Spec
) -> dict[str, str]:
    """In order of the gains `held_out`, since many groups gain on their own rows by chance.

    An interaction repeats its own columns by design, so it competes on gain alone.
    """

    @cache
    def by_group(col: int) -> View:
        slots = slots_of(columns[col], spec.slots)
        return View(slots, resolve(columns[col], [slots], "prior"))

    gains = information(columns, spec.nats_per_unit)["information_gain"]
    ranked = sorted(range(len(columns)), key=lambda col: -held_out[columns[col].name])
    varied = {col for col in ranked if sum(group.rows > 0 for group in columns[col].groups) > 1}
    strong = [col for col in ranked if col in varied and gains[col] >= (spec.select_min_gain or 0)]
    rivals = [col for col in strong if not columns[col].axes and spec.max_redundancy < 1]
    places, dropped = spec.select_top or len(columns), {}
    kept: list[int] = []
    told: dict[tuple[int, int], float] = {}  # the share of one column's entropy that another tells
    for col in ranked:
        name = columns[col].name
        others = [other for other in kept if other in rivals] if places and col in rivals else []
        if others and (col, others[0]) not in told:
            pairs = _pairs_ahead(others, rivals[rivals.index(col) :][: 2 * places])
            with statistics_session() as database:
                views = [(by_group(a), by_group(b)) for a, b in pairs]
                database.register(joint=joint_counts(sample, views))
                shares = database.query("measure/redundancy")["share"].to_pylist()
            told = dict(zip(pairs, shares, strict=True))
        nearest = max(others, key=lambda other: told[col, other], default=col)
        if col not in varied:
            dropped[name] = "It has one group, and so no information."
        elif col not in strong:
            dropped[name] = f"Its information gain, {gains[col]:.3g}, is under select_min_gain."
        elif not places:
            dropped[name] = (
                f"Its gain out of fold, {held_out[name]:.3g}, is outside the top {spec.select_top}."
            )
        elif (share := told.get((col, nearest), 0)) > spec.max_redundancy:
            repeated = columns[nearest].name
            dropped[name] = f"It repeats {repeated!r}, which tells {share:.0%} of its entropy."
        else:
            kept.append(col)
            places -= 1
    if not kept:
        raise OptionError(
            f"Selection keeps no column: the best information gain is {gains.max():.3g}. "
            "Lower select_min_gain, or fit without selection."
        )
    return dropped


def _pairs_ahead(kept: Sequence[int], upcoming: Sequence[int]) -> list[tuple[int, int]]:
    """One pass over the rows serves many columns: each is paired with all that may come before."""
    pairs: list[tuple[int, int]] = []
    for at, col in enumerate(upcoming):
        if len(pairs) < _PAIRS_IN_A_PASS:
            pairs += [(col, other) for other in (*kept, *upcoming[:at])]
    return pairs
