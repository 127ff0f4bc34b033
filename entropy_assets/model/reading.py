"""The options that say how a file is read. New rows inherit most of them."""

import codecs
import io
from typing import Annotated, Any, Literal

from pydantic import (
    BeforeValidator,
    Field,
)

from entropy_assets.model.options import Names, Options
from entropy_assets.model.slots import Slots


def _as_encoding(name: Any) -> str | None:
    try:
        return name and io.TextIOWrapper(io.BytesIO(), codecs.lookup(name).name).encoding
    except LookupError, TypeError:
        raise ValueError from None


class Reading(Options):
    """How text becomes values. These settle what a file leaves ambiguous."""

    missing_values: Names | None = Field(
        None,
        description="Texts that mean missing, in place of NA, N/A, NaN, NULL, None, ?, . and #N/A.",
    )
    sheet: str | None = Field(None, description="The sheet of a workbook; by default the first.")
    table: str | None = Field(
        None, description="The table or view in a DuckDB file, if it holds several."
    )
    encoding: Annotated[str | None, BeforeValidator(_as_encoding)] = Field(
        None,
        description="Of a text, Stata or SAS file, such as cp1251 or shift_jis. "
        "UTF-8, UTF-16 and Windows-1252 need none.",
    )
    decimal: Literal["auto", ".", ","] = Field(
        "auto", description="The decimal mark: auto, '.' or ','."
    )
    date_order: Literal["auto", "dmy", "mdy"] = Field(
        "auto", description="How to read 03/04/2026: auto, dmy or mdy."
    )

    def slots(self, name: str) -> Slots:
        """A column's slots before any is laid out: they say how it is read."""
        return Slots(name, missing_values=self.missing_values)
