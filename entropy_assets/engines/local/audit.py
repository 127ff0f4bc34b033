"""The ranges of an encoded table's columns, from one read of each."""

import math
from collections.abc import Mapping
from itertools import batched

import numpy as np
import pyarrow as pa

from entropy_assets import settings
from entropy_assets.columns import Columns
from entropy_assets.contract import Audit
from entropy_assets.engines.local.arrays import ROWS_IN_CACHE, in_parallel
from entropy_assets.model import Reading, Slots
from entropy_assets.tables import Table

_READS_FOR_A_THREAD = 16  # narrow reads stay in the cache, but each opens the files anew


def audit_of(table: Table, is_numeric: Mapping[str, bool]) -> dict[str, Audit]:
    columns = Columns(table, Reading(decimal="."))

    def of_some(names: tuple[str, ...]) -> dict[str, Audit]:
        found, start = dict.fromkeys(names, Audit(0)), 0
        for batch in table.batches(names, ROWS_IN_CACHE):
            for name, raw in batch.items():
                own = Audit(raw.null_count)
                if is_numeric[name]:
                    own = _of_numbers(columns.read_part(Slots(name, "number"), raw, start).data)
                found[name] = _together(found[name], own)
            start += len(raw)
        return found

    width = math.ceil(len(is_numeric) / (_READS_FOR_A_THREAD * settings.threads())) or 1
    parts = in_parallel(of_some, list(batched(is_numeric, width, strict=False)), table.rows)
    return {name: audit for part in parts for name, audit in part.items()}


def _of_numbers(numbers: pa.Array) -> Audit:
    if not len(numbers):
        return Audit(0)
    values = numbers.to_numpy(zero_copy_only=False)  # a null becomes NaN
    least, greatest = float(values.min()), float(values.max())
    if math.isfinite(least) and math.isfinite(greatest):  # NaN would have reached both
        return Audit(0, least, greatest)
    unusable = int(np.count_nonzero(~np.isfinite(values)))
    return Audit(unusable, float(np.fmin.reduce(values)), float(np.fmax.reduce(values)))


def _together(one: Audit, other: Audit) -> Audit:
    return Audit(
        one.unusable + other.unusable,
        float(np.fmin(one.least, other.least)),
        float(np.fmax(one.greatest, other.greatest)),
    )
