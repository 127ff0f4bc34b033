"""One table, in random spellings and formats, gives its clean values or an error of ours."""

import csv
import gzip
import io
from contextlib import suppress

import duckdb
import numpy as np
import pandas as pd
import pyreadstat
import pytest
import xlwt
from hypothesis import given, settings
from hypothesis import strategies as st

import entropy_assets as ea

ROWS = 120
random = np.random.default_rng(0)
CLEAN = pd.DataFrame(
    {
        "id": ["NA", "A17", "02-01-11", *(f"{at:04}" for at in range(ROWS - 3))],
        "amount": random.normal(1500, 2000, ROWS).round(2),
        "rate": random.integers(1001, 9999, ROWS) / 1000,
        "income": random.integers(900, 90_000, ROWS).astype(float),
        "born": pd.Timestamp("1945-01-01") + pd.to_timedelta(random.permutation(ROWS) * 181, "D"),
        "city": random.choice(["León", "A Coruña", "Lima, centro"], ROWS),
        "y": random.integers(2, size=ROWS),
    }
)
FEATURES = ["amount", "rate", "income", "born", "city"]
CLEAN.loc[5::17, FEATURES] = None
OPTIONS = {"target": "y", "keys": "id", "outputs": "imputed", "folds": 0}
DIGITS = {"amount": 2, "rate": 3, "income": 0}

spellings = st.fixed_dictionaries(
    {
        "marks": st.sampled_from([".", ".,", ",", ",.", ",\u00a0", ".'"]),
        "dress": st.sampled_from(["{}", " {} ", "{} €", "${}"]),
        "day": st.sampled_from(
            [
                *("%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d/%m/%y", "%m-%d-%y", "%d.%m.%y"),
                *("%y-%m-%d", "%d%b%y", "%B %d, %Y", "%Y/%m/%d 00:00:00 GMT", "%a %b %d 00:00 %Y"),
            ]
        ),
        "missing": st.sampled_from(["", "", " ", "NA", "?", "NULL", "#N/A", "."]),
        "stray": st.sampled_from([None] * 4 + FEATURES[:4]),
        "delimiter": st.sampled_from(",;\t|"),
        "line_end": st.sampled_from(["\n", "\r\n"]),
        "title": st.sampled_from(["", "Report, January\n\n"]),
        "encoding": st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    }
)


def as_text(how):
    def cell(name, value):
        if pd.isna(value):
            # A typed table has nulls of its own, so a marker among its levels is a level.
            return "" if name == "city" else how["missing"]
        if name in DIGITS:
            marks = {ord("."): how["marks"][0], ord(","): how["marks"][1:]}
            return how["dress"].format(f"{value:,.{DIGITS[name]}f}".translate(marks))
        return value.strftime(how["day"]) if name == "born" else value

    table = pd.DataFrame({name: [cell(name, value) for value in CLEAN[name]] for name in CLEAN})
    if how["stray"]:
        table.loc[5, how["stray"]] = "unknown"
    return table


def delimited(table, path, how):
    lines = io.StringIO()
    writer = csv.writer(lines, delimiter=how["delimiter"], lineterminator=how["line_end"])
    writer.writerows([list(table), *table.values.tolist()])
    content = (how["title"] + lines.getvalue()).encode(how["encoding"])
    path.write_bytes(gzip.compress(content) if path.suffix == ".gz" else content)


def old_workbook(table, path, how):
    book, as_day = xlwt.Workbook(), xlwt.easyxf(num_format_str="yyyy-mm-dd")
    sheet = book.add_sheet("data")
    for row, cells in enumerate([list(table), *table.astype(object).values.tolist()]):
        for column, cell in enumerate(cells):
            if not pd.isna(cell):
                sheet.write(row, column, cell, *[as_day] * isinstance(cell, pd.Timestamp))
    book.save(path)


def database(table, path, how):
    with duckdb.connect(path) as connection:
        connection.from_df(table).create("loans")


WRITERS = {
    "csv": delimited,
    "csv.gz": delimited,
    "xls": old_workbook,
    "xlsx": lambda table, path, how: table.to_excel(path, index=False),
    "xlsm": lambda table, path, how: table.to_excel(path, index=False, engine="openpyxl"),
    "ods": lambda table, path, how: table.to_excel(path, index=False, engine="odf"),
    "parquet": lambda table, path, how: table.to_parquet(path),
    "duckdb": database,
    "dta": lambda table, path, how: pyreadstat.write_dta(table, path),
    "xpt": lambda table, path, how: pyreadstat.write_xport(table, path),
    "sas7bdat": lambda table, path, how: pyreadstat.write_sas7bdat(table, path),
}


@pytest.fixture(scope="module")
def clean_map():
    return ea.fit(CLEAN, **OPTIONS)


def assert_clean(encoded):
    assert encoded["id"].tolist() == CLEAN["id"].tolist()
    for name in FEATURES:
        known = CLEAN[name].notna()
        assert encoded[f"{name}__imputed"][known].tolist() == CLEAN[name][known].tolist()
        assert encoded[f"{name}__imputed"][~known].nunique() == 1


@pytest.mark.parametrize("ending", [own for own in WRITERS if "csv" not in own])
def test_each_typed_format_gives_the_clean_map(clean_map, ending, tmp_path):
    WRITERS[ending](CLEAN, tmp_path / f"t.{ending}", None)
    emap, train = ea.fit_encode(tmp_path / f"t.{ending}", **OPTIONS)
    assert emap.version == clean_map.version
    assert_clean(train)


def test_any_spelling_in_any_format(clean_map, tmp_path_factory):
    outcomes = []

    @settings(max_examples=100)
    @given(how=spellings, ending=st.sampled_from(["csv"] * 4 + ["frame", *WRITERS]))
    def check(how, ending):
        data = as_text(how)
        if ending != "frame":
            WRITERS[ending](data, path := tmp_path_factory.mktemp("any") / f"t.{ending}", how)
            data = path
        for read in (lambda: ea.fit_encode(data, **OPTIONS)[1], lambda: ea.encode(clean_map, data)):
            outcomes.append("refused")
            with suppress(ea.EntropyAssetsError):
                assert_clean(read())
                outcomes[-1] = "read"

    check()
    # To refuse everything would pass too.
    assert outcomes.count("read") > len(outcomes) / 3
