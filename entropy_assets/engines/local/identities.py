"""The hashes behind the folds of rows on this machine."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from entropy_assets.columns import Columns, Values
from entropy_assets.database import session
from entropy_assets.engines.local.arrays import position_hashes
from entropy_assets.errors import DataError
from entropy_assets.model import Slots
from entropy_assets.spelling import TEXT, spelled

_ROWS_HASHED_AT_ONCE = 1 << 16
_ROWS_OF_ONE_KEY = 1 << 21  # the more at once, the fewer times that an entity is hashed


def hashes_of_positions(rows: int) -> Iterator[np.ndarray]:
    for start in range(0, rows, _ROWS_HASHED_AT_ONCE):
        hashes = position_hashes(start, min(_ROWS_HASHED_AT_ONCE, rows - start))
        yield (hashes >> np.uint64(32)).astype(np.uint32)


def hashes_of_keys(columns: Columns, keys: Sequence[Slots], by_value: bool) -> Iterator[np.ndarray]:
    """As Spark gives them."""
    keys = [_typed_as_feature(columns, key) if by_value else columns.label(key) for key in keys]
    names = [f"k{at}" for at in range(len(keys))]
    amounts = tuple(by_value and key.is_numeric for key in keys)
    size, start = None if keys[1:] else _ROWS_OF_ONE_KEY, 0
    with session(amounts=amounts) as database:
        for batch in columns.table.batches([key.column for key in keys], size):
            read = [columns.read_part(key, batch[key.column], start) for key in keys]
            start += len(read[0].data)
            indices: np.ndarray | slice = slice(None)
            if not keys[1:]:
                indices, found = read[0].dictionary()
                read = [Values(read[0].type, found)]
            written = [
                _as_feature(columns, own, is_amount) if by_value else spelled(own.decoded())
                for own, is_amount in zip(read, amounts, strict=True)
            ]
            database.register(identities=pa.table(written, names))
            yield database.query("scan/folds")["hash"].to_numpy().astype(np.uint32)[indices]


def _typed_as_feature(columns: Columns, key: Slots) -> Slots:
    with suppress(DataError):  # the feature has options that let it hold such words
        return replace(key, type=columns.infer(key).type)
    return replace(key, type="text")


def _as_feature(columns: Columns, values: Values, is_amount: bool) -> pa.Array:
    if is_amount:
        numbers = values.data.cast(pa.float64(), safe=False)
        return pc.if_else(pc.is_nan(numbers), None, numbers)
    text = spelled(values.decoded())
    markers = pa.array(columns.markers_among(pc.unique(text)), TEXT)
    return pc.if_else(pc.is_in(text, markers), None, text)
