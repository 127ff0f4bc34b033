"""Finds rows that are exact copies of each other, as after oversampling."""

from collections.abc import Sequence
from math import prod

import numpy as np

from entropy_assets.contract import Repeats, Sample
from entropy_assets.database import tuned
from entropy_assets.fitting.entities import are_many, entities_of
from entropy_assets.fitting.layout import Layout
from entropy_assets.model import Entities, Slots

_ROUGH_ROWS = 20_000  # of each class, are enough to show that a twentieth of them repeat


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
    if rough.distinct >= tuned.least_entities and not are_many(
        rough, tuned.least_share_repeated / 2
    ):
        return None
    tried: dict[int, Repeats] = {}
    while len(varied) not in tried:
        tried[size] = found = sample.repeats(slots[:size])
        if not are_many(found):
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
    return entities_of([own.column for own in slots[:enough]], "repeats", found)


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
