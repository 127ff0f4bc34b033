"""What the engines share in giving rows their folds."""

from entropy_assets.errors import DataError, listing
from entropy_assets.model.spec import Spec

KEY_SEPARATOR = "\x1f"


def refuse_one_fold(folds_with_rows: int, spec: Spec) -> None:
    if folds_with_rows < 2:
        raise DataError(
            f"The keys {listing(spec.keys)} put every row in one fold, so no row could be encoded out of fold. "
            "Name keys that identify a row or a customer."
        )
