"""Looks each row up in its column's slots. Surveying, counting and encoding all go through here."""

from dataclasses import replace

import numpy as np
import pyarrow as pa

from entropy_assets.columns.values import Values
from entropy_assets.engines.local.arrays import interval_numbers, taken, unmasked
from entropy_assets.model.slots import MISSING, Slots


def locate(values: Values, slots: Slots) -> np.ndarray:
    if slots.edges is None:
        indices, found = values.dictionary()
        by_value = slots.of_values(found, values.type)
        located = taken(by_value.astype(np.min_scalar_type(-slots.size)), indices)
    else:
        named, edges = slots.numbers(narrow=pa.types.is_float32(values.data.type))
        data, present = unmasked(values.data)
        located = interval_numbers(data, edges or ())
        for number, slot in named.items():
            located = np.where(data == number, np.int32(slot), located)
        if present is not None:
            located *= present  # missing is slot 0
    return located if values.worded is None else np.where(values.worded, values.worded, located)


def as_floats(values: Values, slots: Slots) -> np.ndarray:
    """With NaN for missing."""
    floats = values.data.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)
    return np.where(locate(values, replace(slots, edges=())) == MISSING, np.nan, floats)
