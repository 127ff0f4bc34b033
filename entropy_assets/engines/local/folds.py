"""Assigns rows to folds by a hash of their keys, or of their position. The target plays no part."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from entropy_assets.columns.reader import Columns
from entropy_assets.database.sessions import session
from entropy_assets.engines.local.arrays import position_hashes
from entropy_assets.fitting.folds import KEY_SEPARATOR, refuse_one_fold
from entropy_assets.model.spec import Spec
from entropy_assets.spelling.levels import TEXT, spelled

_ROWS_AT_ONCE = 1 << 16


def assign_folds(columns: Columns, spec: Spec) -> np.ndarray:
    """Each row's fold, from 0."""
    folds = np.empty(columns.table.rows, np.int8)
    if not spec.keys:
        for start in range(0, len(folds), _ROWS_AT_ONCE):
            part = folds[start : start + _ROWS_AT_ONCE]
            part[:] = (position_hashes(start, len(part)) >> np.uint64(32)).astype(
                np.uint32
            ) % spec.folds
        return folds
    keys = {
        name: columns.infer(name, kind="categorical" if not columns.table.delimiter else None)
        for name in spec.keys
    }
    start = 0
    with session() as database:
        for batch in columns.table.batches(spec.keys):
            typed = [
                columns.read_part(name, keys[name].type, {}, raw, start)
                for name, raw in batch.items()
            ]
            texts = [spelled(values.decoded()).fill_null("") for values in typed]
            identities = pc.binary_join_element_wise(*texts, pa.scalar(KEY_SEPARATOR, TEXT))
            database.register(identities=pa.table({"identity": identities}))
            folds[start : (start := start + len(identities))] = database.query(
                "scan/folds", folds=spec.folds
            )["fold"]
    refuse_one_fold(1 + (folds.min() < folds.max()), spec)
    return folds
