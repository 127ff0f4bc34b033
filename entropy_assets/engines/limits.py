"""The bounds that every engine keeps: on the levels that it lists, and on the weights."""

import numpy as np

from entropy_assets.contract import Frequencies
from entropy_assets.errors import DataError

MOST_LEVELS_LISTED = 250_000


def least_rows_listed(frequencies: Frequencies) -> int:
    """The fewest rows that a level needs, if at most MOST_LEVELS_LISTED are to be listed."""
    too_many = np.cumsum(frequencies[1][::-1])[::-1] > MOST_LEVELS_LISTED
    return int(frequencies[0][too_many].max(initial=0)) + 1


def heaviest_mass(rows: int) -> int:
    """As fine a scale as leaves room for the sum in 63 bits."""
    return 1 << min(62 - rows.bit_length(), 44)


def refuse_bad_weights(name: str, unusable_rows: int, largest: float | None) -> None:
    if unusable_rows:
        raise DataError(
            f"The weight {name!r} is missing, negative or infinite in {unusable_rows:,} rows. "
            "Give every row a weight of 0 or more."
        )
    if not largest:
        raise DataError(
            f"The weight {name!r} is zero in every row. Give some rows a weight above zero."
        )
