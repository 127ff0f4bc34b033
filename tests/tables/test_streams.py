"""A DuckDB table or relation that is too large for the memory limit gives what a frame gives."""

import subprocess
import sys

import duckdb
import narwhals as nw
import pandas as pd
import pyarrow as pa
import pytest

import entropy_assets as ea
from entropy_assets.tables import ArrowTable, databases, open_table, streams
from entropy_assets.tables import table as table_module
from tests.examples import LOANS

# Types that Parquet would not give back as they are.
TYPED = """
    select
        * replace (cast(region as enum({regions})) as region),
        to_days(cast(age as integer)) as wait,
        cast(loan_id as hugeint) * 1000000000000000000 + 1 as serial
    from loans
"""
OPTIONS = {**LOANS, "carry": "serial"}


@pytest.fixture
def database(loans, tmp_path):
    loans = loans.assign(loan_id=range(len(loans)), region=loans["purpose"])
    regions = ", ".join(map(repr, sorted(loans["region"].dropna().unique())))
    with duckdb.connect(path := tmp_path / "loans.duckdb") as connection:
        connection.execute(f"create table t as {TYPED.format(regions=regions)}")
        return path, connection.sql("from t").to_arrow_table()


@pytest.fixture(autouse=True)
def little_memory(monkeypatch):
    monkeypatch.setattr(streams, "bytes_kept_in_memory", lambda: 50_000)
    monkeypatch.setattr(databases, "_CELLS_IN_A_PIECE", 1)
    monkeypatch.setattr(databases, "_LEAST_ROWS_IN_A_PIECE", 300)
    monkeypatch.setattr(table_module, "ROWS_IN_PART", 1600)
    monkeypatch.setattr(table_module, "_CELLS_IN_BATCH", 1)


def test_a_file_gives_the_same_map_and_table(database, tmp_path):
    path, whole = database
    assert not isinstance(open_table(path), ArrowTable)
    expected, table = ea.fit_encode(whole, **OPTIONS)
    emap, _ = ea.fit_encode(path, out=tmp_path / "encoded.parquet", **OPTIONS)
    assert emap == expected
    pd.testing.assert_frame_equal(pd.read_parquet(tmp_path / "encoded.parquet"), table.to_pandas())


def test_a_relation_runs_once_and_comes_back_as_one(database):
    path, whole = database
    expected, table = ea.fit_encode(whole, **OPTIONS)
    with duckdb.connect(path) as connection:
        connection.execute("create sequence reads")
        emap, found = ea.fit_encode(connection.sql("from t where nextval('reads') > 0"), **OPTIONS)
        assert connection.sql("select nextval('reads')").fetchall() == [(len(whole) + 1,)]
    assert emap == expected
    assert found.to_arrow_table().equals(pa.table(table))


def test_a_relation_may_come_wrapped_in_narwhals(database):
    assert ea.fit(nw.from_native(duckdb.from_arrow(database[1])), **OPTIONS) == ea.fit(
        database[1], **OPTIONS
    )


def test_the_file_is_free_once_it_is_read(database):
    path, whole = database
    table = open_table(path)
    program = f"import duckdb; duckdb.connect({str(path)!r}).execute('delete from t')"
    subprocess.run([sys.executable, "-c", program], check=True)
    assert table.column("income").equals(whole["income"].combine_chunks())


def test_a_view_that_fails_late_is_a_clear_error(tmp_path):
    with duckdb.connect(path := tmp_path / "view.duckdb") as connection:
        late = "if(range < 900000, range, error('no more')) as x"
        connection.execute(f"create view t as select {late}, range % 2 as y from range(1000000)")
    with pytest.raises(ea.EntropyAssetsError, match=r"Cannot read .*no more"):
        ea.fit(path, target="y")


@pytest.mark.parametrize(
    ("carried", "name"), [("to_days(range::int)", "out.parquet"), ("[range]", "out.csv")]
)
def test_a_carried_type_that_the_file_cannot_hold_is_a_clear_error(carried, name, tmp_path):
    rows = duckdb.sql(f"select range as x, range % 2 as y, {carried} as kept from range(50)")
    with pytest.raises(ea.EntropyAssetsError, match="this kind of file cannot hold"):
        ea.fit_encode(rows, target="y", carry="kept", out=tmp_path / name)
    assert not list(tmp_path.iterdir())
