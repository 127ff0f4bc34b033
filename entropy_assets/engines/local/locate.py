"""Finds each row's slot. Counting and encoding both go through here, so they cannot disagree."""

from collections.abc import Iterable

import numpy as np

from entropy_assets.columns.values import Values
from entropy_assets.engines.local.arrays import interval_numbers, taken, unmasked
from entropy_assets.model.slots import Slots
from entropy_assets.spelling.levels import match


def locate(values: Values, slots: Slots, markers: Iterable[str]) -> np.ndarray:
    if slots.edges is None:
        indices, spelled = values.coded()
        by_level = match(spelled, slots.levels, markers)
        located = taken(by_level.astype(np.min_scalar_type(-slots.size)), indices)
    else:
        data, present = unmasked(values.data)
        located = interval_numbers(data, slots.edges)
        if present is not None:
            located *= present  # missing is slot 0
    return located if values.special is None else np.where(values.special, values.special, located)
