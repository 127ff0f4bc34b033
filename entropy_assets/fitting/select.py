"""Keeps the most informative columns that do not repeat each other, and says why others went."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cache

import pyarrow as pa

from entropy_assets.contract import View
from entropy_assets.database import statistics_session
from entropy_assets.errors import OptionError
from entropy_assets.fitting.tallies import joint_counts
from entropy_assets.fitting.training import Training
from entropy_assets.measure import clear_psi, information, measure_stability
from entropy_assets.model import ColumnMap, EntropyMap, Group, resolve, slots_of
from entropy_assets.times import read_times

_PAIRS_IN_A_PASS = 2000


def columns_to_drop(
    considered: EntropyMap, held_out: Mapping[str, float], training: Training
) -> dict[str, str]:
    """Those that the user drops, those that fail a limit of their own, and those outdone."""
    spec, names = considered.spec, [column.name for column in considered.columns]
    dropped = {
        name: own.reason or "Its option drop is set."
        for name, own in spec.columns.items()
        if own.drop and name in names
    }
    if len(dropped) == len(names):
        raise OptionError("Every column has the option drop. Keep at least one.")
    if not spec.selects:
        return dropped
    dropped = _unstable(considered, training) | dict(_too_weak(considered)) | dropped
    # Many groups gain on their own rows by chance, so the order is by the gain `held_out`.
    ranked = sorted(considered.columns, key=lambda column: -held_out[column.name])
    if not (left := [column for column in ranked if column.name not in dropped]):
        raise OptionError(
            f"Selection keeps no column, not even {ranked[0].name!r}. {dropped[ranked[0].name]} "
            "Ease that limit, or fit without selection."
        )
    dropped |= _outdone(left, held_out, training)
    return {column.name: dropped[column.name] for column in ranked if column.name in dropped}


def _too_weak(considered: EntropyMap) -> Iterator[tuple[str, str]]:
    spec = considered.spec
    measured = information(considered.columns, spec.nats_per_unit)
    gains, values = measured["information_gain"], measured["information_value"]
    for column, gain, value in zip(considered.columns, gains, values, strict=True):
        if column.is_constant:
            yield column.name, "It has one group, and so no information."
        elif gain < (spec.select_min_gain or 0):
            yield column.name, f"Its information gain, {gain:.3g}, is under select_min_gain."
        elif value < (spec.select_min_iv or 0):
            yield column.name, f"Its information value, {value:.3g}, is under select_min_iv."


def _unstable(considered: EntropyMap, training: Training) -> dict[str, str]:
    """Only the training rows are read, so that the holdout chooses nothing."""
    spec, timeline = considered.spec, training.timeline
    if spec.max_psi is None or timeline is None:
        return {}
    rows, times = training.rows, timeline.times
    if timeline.training:
        steering = [name for _, name in spec.roles()]
        rows = rows.where(timeline.training, [*steering, *considered.sources])
        times = read_times(rows, spec.time or "", spec)
    found = measure_stability(considered, considered.lookups, rows, spec, times, None, None)
    periods = found.columns[found.columns["period"].isin(found.full_periods)]
    shifted = periods[clear_psi(periods) > spec.max_psi].sort_values("psi")
    return {
        own["column"]: f"Its PSI in {own['period']}, {own['psi']:.3g}, is over max_psi."
        for own in shifted.to_dict("records")
    }


def _outdone(
    ranked: Sequence[ColumnMap], held_out: Mapping[str, float], training: Training
) -> dict[str, str]:
    """An interaction repeats its own columns by design, so it competes on gain alone."""
    spec = training.spec
    most_correlation = 1 if spec.max_correlation is None else spec.max_correlation
    is_limited = min(spec.max_redundancy, most_correlation) < 1
    rivals = [col for col, column in enumerate(ranked) if is_limited and not column.axes]
    places, dropped = spec.select_top or len(ranked), {}
    kept: list[int] = []
    alike: dict[tuple[int, int], dict[str, float]] = {}
    for col, column in enumerate(ranked):
        others = [other for other in kept if other in rivals] if places and col in rivals else []
        if others and (col, others[0]) not in alike:
            pairs = _pairs_ahead(others, rivals[rivals.index(col) :][: 2 * places])
            alike = dict(zip(pairs, _likeness(ranked, pairs, training), strict=True))
        (share, repeated), (correlation, correlated) = (
            max(((alike[col, own][field], ranked[own].name) for own in others), default=(0, ""))
            for field in ("share", "correlation")
        )
        if not places:
            gain = held_out[column.name]
            reason = f"Its gain out of fold, {gain:.3g}, is outside the top {spec.select_top}."
        elif share > spec.max_redundancy:
            reason = f"It repeats {repeated!r}, which tells {share:.0%} of its entropy."
        elif correlation > most_correlation:
            reason = (
                f"Its correlation with {correlated!r}, {correlation:.2f}, is over max_correlation."
            )
        else:
            kept.append(col)
            places -= 1
            continue
        dropped[column.name] = reason
    return dropped


def _likeness(
    columns: Sequence[ColumnMap], pairs: Sequence[tuple[int, int]], training: Training
) -> list[dict[str, float]]:
    """For each pair, a row of sql/measure/redundancy.sql."""
    positive = training.classes.index(training.positive)

    @cache
    def by_group(col: int) -> View:
        slots = slots_of(columns[col], training.spec.slots)
        return View(slots, resolve(columns[col], [slots], "prior"))

    def value_of(group: Group) -> float:
        if continuous := training.strata.continuous:
            return ((group.mean or 0) - continuous.median) / continuous.span
        return group.woe[positive]

    values = [list(map(value_of, (*column.groups, column.unseen))) for column in columns]
    evidence = {
        "pair": range(len(pairs)),
        "of_a": [values[a] for a, _ in pairs],
        "of_b": [values[b] for _, b in pairs],
    }
    joint = joint_counts(training.sample, [(by_group(a), by_group(b)) for a, b in pairs])
    with statistics_session() as database:
        database.register(joint=joint, evidence=pa.table(evidence))
        return database.query("measure/redundancy").to_pylist()


def _pairs_ahead(kept: Sequence[int], upcoming: Sequence[int]) -> list[tuple[int, int]]:
    """One pass over the rows serves many columns: each is paired with all that may come before."""
    pairs: list[tuple[int, int]] = []
    for at, col in enumerate(upcoming):
        if len(pairs) < _PAIRS_IN_A_PASS:
            pairs += [(col, other) for other in (*kept, *upcoming[:at])]
    return pairs
