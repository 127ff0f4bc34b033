"""Assigns rows to folds by a hash of their keys, or of their position. The target plays no part."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from entropy_assets.engines.arrays import position_hashes
from entropy_assets.engines.duck import session
from entropy_assets.errors import DataError, listing
from entropy_assets.model.spec import Spec
from entropy_assets.sources.columns import Columns
from entropy_assets.sources.levels import TEXT, spelled

KEY_SEPARATOR = "\x1f"


def assign_folds(columns: Columns, spec: Spec) -> np.ndarray:
    """Each row's fold, from 0."""
    if not spec.keys:
        return ((position_hashes(columns.table.rows) >> np.uint64(32)).astype(np.uint32) % spec.folds).astype(
            np.int8
        )
    texts = []
    for name in spec.keys:
        values = columns.infer(name)
        data = values.data.dictionary_decode() if pa.types.is_dictionary(values.data.type) else values.data
        texts.append(spelled(data).fill_null(""))
    identities = pc.binary_join_element_wise(*texts, pa.scalar(KEY_SEPARATOR, TEXT))
    with session() as database:
        database.register(identities=pa.table({"identity": identities}))
        folds = database.query("scan/folds", folds=spec.folds)["fold"].to_numpy().astype(np.int8)
    if folds.min() == folds.max():
        raise DataError(
            f"The keys {listing(spec.keys)} put every row in one fold, so no row could be encoded out of fold. "
            "Name keys that identify a row or a customer."
        )
    return folds
