"""Finds the rows that belong together: by `entity`, by one of the keys, or as exact copies."""

import re
from collections.abc import Sequence
from math import prod
from typing import Any

import numpy as np

from entropy_assets.columns import Values, as_stored
from entropy_assets.contract import Repeats, Rows, Sample
from entropy_assets.database import tuned
from entropy_assets.errors import DataError, listing
from entropy_assets.fitting.layout import Layout
from entropy_assets.model import Entities, Slots, Spec
from entropy_assets.progress import log
from entropy_assets.spelling import periods, spelled

_ROUGH_ROWS = 20_000  # of each class, are enough to show that a twentieth of them repeat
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
    return _entities(spec.entity, "entity", found) if found.distinct < found.rows else None


def among_keys(rows: Rows, sample: Sample, counting: Sample, spec: Spec) -> Entities | None:
    """The key that stands for a customer: it repeats, it has many values, and it is no time.

    Of two such keys the finer is taken, unless it lies within the other, as accounts in customers.
    `sample` has each row of the table once, and `counting` as often as its frequency says.
    """
    keys = [key for key in spec.keys if key != spec.time]
    found = {key: sample.repeats(_as_they_are([key])) for key in keys}
    repeating = [key for key in keys if _are_many(found[key]) or _are_lumpy(found[key])]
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
        return distinct >= max(spec.folds, 2) and not _are_many(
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
    return _entities([chosen], "keys", sizes)


def warn_if_lopsided(found: Entities, rows: int) -> None:
    if (worth := rows / found.rows_each) < min(tuned.least_entities, found.count / 2):
        log.warning(
            "The largest entity has %s of the rows, so the %s entities weigh as about %.0f, and a "
            "few of them set the values. Leave those out, or keep fewer rows of each.",
            f"{found.largest / rows:.0%}",
            f"{found.count:,}",
            worth,
        )


def exact_copies(
    sample: Sample, layouts: Sequence[Layout], by_class: np.ndarray
) -> Entities | None:
    """Rows that repeat whole, far more than chance explains, with the columns that tell them apart.

    The most varied columns are tried first, so that independent rows are soon cleared.
    """
    # A row number may have been added after the rows were copied.
    varied = sorted(
        (own for own in layouts if own.agreement < 1 and not own.identifier),
        key=lambda own: own.agreement,
    )
    rows = int(by_class.sum())
    slots, agreements = [own.slots for own in varied], [own.agreement for own in varied]
    by_chance = [rows * (rows - 1) / 2 * prod(agreements[:size]) for size in range(len(varied) + 1)]
    if tuned.copies_over_chance * by_chance[-1] >= rows:
        return None
    few = tuned.least_share_repeated / tuned.copies_over_chance * rows
    size = next((at for at, pairs in enumerate(by_chance) if pairs < few), len(varied))
    # Half the usual share leaves room for the error of a rough count.
    rough = sample.repeats(slots[:size], _ROUGH_ROWS / np.maximum(by_class, _ROUGH_ROWS))
    if rough.distinct >= tuned.least_entities and not _are_many(
        rough, tuned.least_share_repeated / 2
    ):
        return None
    tried: dict[int, Repeats] = {}
    while len(varied) not in tried:
        tried[size] = found = sample.repeats(slots[:size])
        if not _are_many(found):
            return None
        size = min(2 * size, len(varied))

    copies, classes = found.rows - found.distinct, found.rows_by_class / found.rows
    with_other_labels = found.distinct_by_class.sum() - found.distinct
    is_plain = _has_copied_class(found)
    margin = tuned.copied_class_over_chance if is_plain else tuned.copies_over_chance
    if (
        found.distinct < tuned.least_entities
        or copies <= margin * by_chance[-1]
        or margin * with_other_labels > found.repeated * (1 - classes @ classes)
        or (not is_plain and _has_near_copies(sample, slots, agreements, found))
    ):
        return None
    # Hashing a row is dear, so it takes only the columns that tell nearly all of them apart.
    enough = next(size for size, own in tried.items() if own.distinct >= found.distinct - few)
    return _entities([own.column for own in slots[:enough]], "repeats", found)


def _has_copied_class(found: Repeats) -> bool:
    """Whether nearly all the rows of some class repeat. Chance would leave many alone."""
    least = np.maximum(tuned.share_of_class_copied * found.distinct_by_class, tuned.least_entities)
    return bool((found.repeated_by_class >= least).any())


def _has_near_copies(
    sample: Sample, slots: list[Slots], agreements: list[float], whole: Repeats
) -> bool:
    """Columns that go together repeat by chance too, but then as many rows differ in just one."""
    for at in range(min(len(slots), tuned.columns_left_out) if slots[1:] else 0):
        near = whole.distinct - sample.repeats(slots[:at] + slots[at + 1 :]).distinct
        explained = near * agreements[at] / (1 - agreements[at])
        if tuned.copies_over_chance * explained > whole.repeated:
            return True
    return False


def _are_many(found: Repeats, share: float = tuned.least_share_repeated) -> bool:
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


def _entities(columns: Sequence[str], found_by: Any, found: Repeats) -> Entities:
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
