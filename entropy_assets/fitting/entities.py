"""Finds the rows that belong together: by `entity`, or by one of the keys."""

import re
from collections.abc import Sequence
from typing import Any

from entropy_assets.columns import Values, as_stored
from entropy_assets.contract import Repeats, Rows, Sample
from entropy_assets.database import tuned
from entropy_assets.errors import DataError, listing
from entropy_assets.model import Entities, Slots, Spec
from entropy_assets.progress import log
from entropy_assets.spelling import periods, spelled

_MOST_NUMBERED_TIMES = 366  # a key with more values is no month or day, whatever its name
_NAMES_A_TIME = re.compile(
    r"(?<![a-z])(date|time|timestamp|year|quarter|month|week|day|period|snapshot|mob)(?![a-z])"
)


def names_a_time(name: str) -> bool:
    return bool(_NAMES_A_TIME.search(re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name).lower()))


def declared(sample: Sample, spec: Spec, counted_rows: int) -> Entities | None:
    """None if none has several rows."""
    found = sample.repeats(_as_they_are(spec.entity))
    if found.distinct < (needed := max(spec.folds, 2)):
        raise DataError(
            f"The entity {listing(spec.entity)} has {found.distinct:,} distinct values, too few "
            f"for {needed} folds. Name the column of the customer, or lower folds."
        )
    if unknown := counted_rows - found.rows:
        raise DataError(
            f"The entity {listing(spec.entity)} is missing in {unknown:,} rows, which could be "
            "anyone's. Give each its entity, or leave those rows out."
        )
    return entities_of(spec.entity, "entity", found) if found.distinct < found.rows else None


def among_keys(rows: Rows, sample: Sample, counting: Sample, spec: Spec) -> Entities | None:
    """The key that stands for a customer: it repeats, it has many values, and it is no time.

    Of two such keys the finer is taken, unless it lies within the other, as accounts in customers.
    `sample` has each row of the table once, and `counting` as often as its frequency says.
    """
    keys = [key for key in spec.keys if key != spec.time]
    found = {key: sample.repeats(_as_they_are([key])) for key in keys}
    repeating = [key for key in keys if are_many(found[key]) or _are_lumpy(found[key])]
    is_keyed = any(found[key].rows for key in keys if key not in repeating)
    first = {key: as_stored(key, rows.examples(key).drop_null()) for key in repeating}
    times = {key for key in repeating if _are_times(first[key])}
    maybe_times = {key for key in repeating if names_a_time(key) or _are_periods(first[key])}
    times |= {spec.time} if spec.time else set()

    def is_enough(key: str) -> bool:
        distinct, beside = found[key].distinct, sorted((times | maybe_times) - {key})
        if is_keyed:  # beside a key of the row, one with few values is a region or a product
            return distinct >= max(tuned.least_entities, found[key].rows ** 0.5)
        if distinct >= tuned.least_entities:
            return True
        # A few are enough if each has one row at a time.
        return distinct >= max(spec.folds, 2) and not are_many(
            counting.repeats(_as_they_are([key, *beside]))
        )

    possible = [key for key in repeating if key not in times and is_enough(key)]
    candidates = [key for key in possible if key not in maybe_times] or [
        key for key in possible if times or found[key].distinct > _MOST_NUMBERED_TIMES
    ]
    candidates.sort(key=lambda key: -found[key].distinct)
    if not candidates:
        return None
    chosen = candidates[0]
    for coarser in candidates[1:]:
        finer = found[candidates[0]].distinct
        if (
            tuned.most_accounts_each * found[coarser].distinct >= finer
            and sample.repeats(_as_they_are([candidates[0], coarser])).distinct == finer
        ):
            chosen = coarser
    sizes = found[chosen] if sample is counting else counting.repeats(_as_they_are([chosen]))
    return entities_of([chosen], "keys", sizes)


def warn_if_lopsided(found: Entities, rows: int) -> None:
    if (worth := rows / found.rows_each) < min(tuned.least_entities, found.count / 2):
        log.warning(
            "The largest entity has %s of the rows, so the %s entities weigh as about %.0f, and a "
            "few of them set the values. Leave those out, or keep fewer rows of each.",
            f"{found.largest / rows:.0%}",
            f"{found.count:,}",
            worth,
        )


def are_many(found: Repeats, share: float = tuned.least_share_repeated) -> bool:
    """Whether enough rows repeat another to matter, in the table or in one class."""
    rows = [found.rows, *found.rows_by_class.tolist()]
    distinct = [found.distinct, *found.distinct_by_class.tolist()]
    return any(
        size - own >= max(share * size, tuned.least_rows_repeated)
        for size, own in zip(rows, distinct, strict=True)
    )


def _are_lumpy(found: Repeats) -> bool:
    """A few long histories inflate a test as much as many pairs do."""
    return (
        found.rows_each >= 1 + 2 * tuned.least_share_repeated
        and found.rows - found.distinct >= tuned.least_rows_repeated
    )


def entities_of(columns: Sequence[str], found_by: Any, found: Repeats) -> Entities:
    return Entities(
        columns=tuple(columns),
        found_by=found_by,
        count=found.distinct,
        largest=int(found.frequencies[0].max()),
        rows_each=round(found.rows_each, 3),
    )


def _as_they_are(names: Sequence[str]) -> list[Slots]:
    return [Slots(name, "text") for name in names]


def _are_times(first: Values) -> bool:
    if first.type == "text":
        return periods.are_times(spelled(first.decoded()).drop_null())
    return first.type == "datetime"


def _are_periods(first: Values) -> bool:
    """Digits such as 2026 and 202603, which may also be codes."""
    texts = spelled(first.decoded(), first.type).drop_null().to_pylist()
    return all(map(periods.period_named, texts))
