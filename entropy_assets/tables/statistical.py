"""Stata and SAS files: value labels, the missing values .A to .Z, and dates since 1960."""

import re
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from entropy_assets.errors import DataError
from entropy_assets.spelling import NUMERIC, TEXT, spelled
from entropy_assets.tables.decoding import encoding_of
from entropy_assets.tables.expected import Expected

FORMATS = {".dta": "dta", ".sas7bdat": "sas7bdat", ".xpt": "xport"}
Labels = dict[str, dict[str, str]]  # for each column, by code

_TAG = re.compile(r"\.[A-Za-z_]")
_STORED_TYPES = {"float": pa.float32(), **dict.fromkeys(("int8", "int16", "int32"), pa.int64())}
_EPOCH = np.datetime64("1960", "us")
_MICROSECONDS = {"ms": 1e3, "second": 1e6, "day": 86_400e6}
_MONTHS = {"month": 1, "quarter": 3, "half": 6, "year": 12}
# The first pattern that a display format matches gives the unit that its column counts.
_UNITS = {
    "ms": r"%-?t[cC].*",
    "week": r"%-?tw.*",
    "month": r"%-?tm.*",
    "quarter": r"%-?tq.*",
    "half": r"%-?th.*",
    "year": r"%-?ty.*",
    "second": r"(DATETIME|DATEAMPM|MDYAMPM|DT[A-Z]+|NLDATM[A-Z]*|(E|B|IS)8601D[NTXZ])[\d.]*",
    "day": r"%-?t?d.*|(DATE|(DDMMYY|MMDDYY|YYMMDD|MMYY|YYMM|YYQR?)[BCDNPS]?|MONYY|YYMON|YEAR|"
    r"JULIAN|WEEKDAT[EX]|WORDDAT[EX]|NLDATE[A-Z]*|EURDF(DD|DE|MY|WDX|WKX)|(E|B|IS)8601DA)[\d.]*",
}


def read_statistical(
    path: Path, encoding: str | None, expected: Expected
) -> tuple[pa.Table, Labels]:
    """The table, and the labels that stand in place of codes."""
    frame, metadata = _read(path, encoding, expected)
    columns, used = {}, {}
    for name, series in frame.items():
        stored = metadata.readstat_variable_types[name]
        if stored == "string":
            columns[name] = pa.array(series, TEXT, from_pandas=True)
            continue
        tags = _tags(series, expected.special_codes(name))
        numbers = pa.array(pd.to_numeric(series, errors="coerce"), from_pandas=True)
        values = numbers.cast(_STORED_TYPES.get(stored, pa.float64()))
        fitted = expected.fitted_type(name)
        labels = expected.labels(name) | _labels(metadata.variable_value_labels.get(name, {}))
        if labels and (_all_labelled(values, labels) if fitted is None else fitted not in NUMERIC):
            values, used[name] = _labelled(values, labels, expected.is_target(name)), labels
        elif fitted != "number" and (unit := _unit(metadata.original_variable_types[name])):
            values = _moments(values, unit)
        columns[name] = values if tags is None else pc.coalesce(tags, values.cast(TEXT))
    return pa.table(columns), used


def _read(path: Path, encoding: str | None, expected: Expected) -> tuple[pd.DataFrame, Any]:
    import pyreadstat

    kind = FORMATS[path.suffix.lower()]
    read = getattr(pyreadstat, f"read_{kind}")
    options = {"disable_datetime_conversion": True}
    codes = (code for name in expected.spec.columns for code in expected.special_codes(name))
    if any(map(_TAG.fullmatch, codes)):
        # The three readers are this one call, but read_xport does not pass the option on.
        options["user_missing"] = True
        read = (
            partial(pyreadstat.pyreadstat.parser_entry_point, parser_format=kind)
            if kind == "xport"
            else read
        )
    try:
        if kind == "xport" and not encoding:  # it alone does not name its own
            frame, metadata = read(str(path), encoding="latin1", **options)
            if (text := _text_in(frame, metadata)).isascii():
                return frame, metadata
            encoding = encoding_of(text.encode("latin1"), expected.spec.encoding, path)
        return read(str(path), encoding=encoding and _for_iconv(encoding), **options)
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError) as error:
        raise DataError(
            f"Cannot read {path} ({error}). Export it again or, for its text, set encoding."
        ) from error


def _text_in(frame: pd.DataFrame, metadata: Any) -> str:
    names = (name for name, own in metadata.readstat_variable_types.items() if own == "string")
    cells = (cell for name in names for cell in frame[name].dropna().unique())
    return "\n".join([*frame.columns, *filter(None, metadata.column_labels), *cells])


def _for_iconv(encoding: str) -> str:
    return "shift_jis" if encoding == "shift_jis" else encoding.replace("_", "-")


def _tags(series: pd.Series, special: list[str]) -> pa.Array | None:
    """The tags that are named as special, in the user's letter case. The others are missing."""
    named = {code[1].lower(): code for code in special if _TAG.fullmatch(code)}
    if not named or series.dtype != object:
        return None
    return pa.array([named.get(own.lower()) if type(own) is str else None for own in series], TEXT)


def _labels(given: dict[Any, str]) -> dict[str, str]:
    codes = sorted(code for code in given if not isinstance(code, str))
    return {spelled(pa.array([code]))[0].as_py(): given[code] for code in codes}


def _all_labelled(codes: pa.Array, labels: dict[str, str]) -> bool:
    """With only some labelled, such as 999 for "refused", they are amounts."""
    return set(spelled(pc.unique(codes).drop_null()).to_pylist()) <= labels.keys()


def _labelled(codes: pa.Array, labels: dict[str, str], is_ordered: bool) -> pa.Array:
    """A code with no label stands for itself."""
    rising = pc.unique(codes).drop_null().sort()
    names = pa.array([labels.get(code, code) for code in spelled(rising).to_pylist()], TEXT)
    coded = names.dictionary_encode()
    indices = coded.indices.take(pc.index_in(codes, rising))
    labelled = pa.DictionaryArray.from_arrays(indices, coded.dictionary, ordered=is_ordered)
    return labelled if is_ordered else labelled.dictionary_decode()


def _unit(display: str | None) -> str | None:
    matching = (unit for unit, form in _UNITS.items() if re.fullmatch(form, display or "", re.I))
    return next(matching, None)


def _moments(counts: pa.Array, unit: str) -> pa.Array:
    """A week, month, quarter or year stands for its first day."""
    number = counts.cast(pa.float64()).fill_null(0).to_numpy()
    if unit in _MICROSECONDS:
        moments = _EPOCH + np.round(number * _MICROSECONDS[unit]).astype("timedelta64[us]")
    else:
        whole = np.floor(number).astype(np.int64) - (1960 if unit == "year" else 0)
        # Each of Stata's years has 52 weeks, and the first begins on 1 January.
        months, days = (
            (whole // 52 * 12, whole % 52 * 7)
            if unit == "week"
            else (whole * _MONTHS[unit], 0 * whole)
        )
        moments = _EPOCH.astype("M8[M]") + months.astype("m8[M]") + days.astype("m8[D]")
    found = pa.array(moments.astype("datetime64[us]"), mask=np.asarray(counts.is_null()))
    return found if unit in ("ms", "second") else found.cast(pa.date32(), safe=False)
