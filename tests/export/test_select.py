"""Each dialect runs on its real engine, and is compared with our own encoding row by row."""

import sqlite3

import duckdb
import jinja2
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import entropy_assets as ea
from tests.awkward import NAME, OPTIONS, assert_same, awkward, new_rows
from tests.examples import from_counts
from tests.export.databases import DIALECTS, ENGINES, TABLE, on_duckdb


@pytest.mark.parametrize("dialect", DIALECTS)
@pytest.mark.parametrize("classes", [2, 3])
def test_the_export_gives_our_own_values(request, dialect, classes):
    emap = ea.fit(awkward(classes=classes), **OPTIONS)
    assert all(len(column.groups) > 1 for column in emap.columns)
    table = new_rows(emap)
    assert_same(
        ENGINES[dialect](request, table, ea.to_sql(emap, TABLE, dialect)),
        ea.encode(emap, table).to_pandas(),
    )


@pytest.mark.parametrize("dialect", DIALECTS)
def test_the_export_ends_in_the_stamp(request, dialect):
    emap = ea.fit(from_counts({"a": (90, 10), "b": (10, 90)}), target="y", stamp=True)
    rows = ENGINES[dialect](request, pa.table({"x": ["a", "b"]}), ea.to_sql(emap, TABLE, dialect))
    assert rows.iloc[:, -1:].to_dict("list") == {"entropy_version": [emap.version] * 2}


@pytest.fixture(scope="module")
def many_levels():
    level = np.arange(300_000) // 6
    emap = ea.fit(
        pd.DataFrame(
            {"id": 0, "x": [f"level {at}" for at in level], "y": np.arange(300_000) % 6 < level % 7}
        ),
        target="y",
        exclude="id",
        outputs=["entropy", "woe", "imputed"],
    )
    assert sum(len(group.levels) for group in emap.column("x").groups) == 50_000
    return emap


@pytest.mark.parametrize("dialect", DIALECTS)
def test_a_map_with_50000_levels_runs(request, dialect, many_levels):
    table = pa.table(
        {
            "id": range(600),
            "x": [f"{'LEVEL' if at % 300 else 'level'} {at}" for at in range(0, 60_000, 100)],
        }
    )
    expected = ea.encode(many_levels, table).add_column(0, "id", table["id"]).to_pandas()
    assert_same(
        ENGINES[dialect](request, table, ea.to_sql(many_levels, TABLE, dialect, carry=["id"])),
        expected,
    )


@pytest.mark.parametrize("dialect", DIALECTS)
def test_unseen_error_stops_the_query_only_on_an_unseen_level(request, dialect):
    emap = ea.fit(from_counts({"a": (90, 10), "b": (10, 90)}), target="y", unseen="error")
    query = ea.to_sql(emap, TABLE, dialect)
    assert len(ENGINES[dialect](request, pa.table({"x": ["a", "b"]}), query)) == 2
    with pytest.raises(Exception, match="never met"):
        ENGINES[dialect](request, pa.table({"x": ["a", "new"]}), query)


@pytest.fixture(scope="module")
def amounts_and_days():
    at = np.arange(2000)
    days = pd.Timestamp("2020-01-01") + pd.to_timedelta(at, "D")
    frame = pd.DataFrame({"amount": at / 2, "day": days, "y": (at > 900) ^ (at % 7 == 0)})
    return ea.fit(frame, target="y", columns={"amount": {"special": ["no file", "null"]}})


def imported_into_sqlite(emap, rows, declared):
    """As SQLite imports a CSV: every cell is handed over as text, whatever its column's type."""
    connection = sqlite3.connect(":memory:")
    connection.execute(f"create table t (amount {declared}, day text)")
    connection.executemany("insert into t values (?, ?)", rows)
    cursor = connection.execute(ea.to_sql(emap, "t", "sqlite"))
    return pd.DataFrame(cursor.fetchall(), columns=[column[0] for column in cursor.description])


@pytest.mark.parametrize("declared", ["real", "text", ""])
def test_sqlite_reads_an_imported_csv_as_the_typed_table(amounts_and_days, declared):
    rows = [("9", "2020-02-01"), (" 800.5 ", "2025-01-01"), ("1e2", ""), ("", "NA"), ("NA", None)]
    days = pd.to_datetime(["2020-02-01", "2025-01-01", None, None, None])
    typed = pd.DataFrame({"amount": [9, 800.5, 100, None, None], "day": days})
    encoded = imported_into_sqlite(amounts_and_days, rows, declared)
    pd.testing.assert_frame_equal(encoded, ea.encode(amounts_and_days, typed))


@pytest.mark.parametrize(
    "row", [("1,200", None), ("no file", None), ("null", None), (None, "03/04/2020")]
)
def test_sqlite_stops_on_text_that_it_cannot_read(amounts_and_days, row):
    with pytest.raises(
        sqlite3.OperationalError, match=f"must hold .*, but holds {row[0] or row[1]}"
    ):
        imported_into_sqlite(amounts_and_days, [row], "real")


def test_as_a_dbt_model_only_the_reference_is_a_template(request):
    emap = ea.fit(awkward(), target="y", keys="id", features=[NAME])
    model = jinja2.Template(ea.to_sql(emap, "{{ ref('loans') }}"), undefined=jinja2.StrictUndefined)
    table = awkward(400, seed=1).drop_columns("y")
    assert_same(
        on_duckdb(request, table, model.render(ref=lambda name: f'"{TABLE}"')),
        ea.encode(emap, table).to_pandas(),
    )


def test_what_a_dialect_cannot_hold_is_refused():
    emap = ea.fit(from_counts({"a": (9, 1), "b": (1, 9)}, name="x" * 60), target="y")
    with pytest.raises(ea.EntropyAssetsError, match="63 bytes"):
        ea.to_sql(emap, "t", "postgres")
    with pytest.raises(ea.EntropyAssetsError, match="Unknown dialect 'oracle'"):
        ea.to_sql(emap, "t", "oracle")


def wide_map(features, outputs):
    table = from_counts({"a": (90, 10), "b": (10, 90)})
    wide = pd.DataFrame({f"x{at}": table["x"] for at in range(features)} | {"y": table["y"]})
    return ea.fit(wide, target="y", outputs=outputs)


@pytest.mark.parametrize(
    ("dialect", "features", "outputs"),
    [
        pytest.param(name, *width, marks=pytest.mark.xdist_group(name))
        for name, *width in [
            ("postgres", 600, ["entropy", "woe"]),
            ("postgres", 1599, ["woe"]),
            ("sqlite", 1001, ["woe"]),
        ]
    ],
)
def test_a_map_whose_outputs_the_database_allows_runs(request, dialect, features, outputs):
    emap = wide_map(features, outputs)
    # A row of PostgreSQL's must fit a page, so it has short values.
    table = pa.table({"id": range(3)} | dict.fromkeys(emap.sources, ("a", "B", None)))
    expected = ea.encode(emap, table).add_column(0, "id", table["id"]).to_pandas()
    query = ea.to_sql(emap, TABLE, dialect, carry="id")
    assert_same(ENGINES[dialect](request, table, query), expected)


def test_a_wider_map_is_refused_at_export():
    emap = wide_map(1001, ["entropy", "woe"])
    for dialect, most in (("postgres", "1,600"), ("sqlite", "2,000")):
        with pytest.raises(ea.EntropyAssetsError, match=f"need 2,002 columns.* allows {most}"):
            ea.to_sql(emap, TABLE, dialect)


@pytest.mark.parametrize("dialect", DIALECTS)
def test_a_carried_column_may_have_the_name_of_a_step(request, dialect):
    emap = ea.fit(from_counts({"a": (90, 10), "b": (10, 90)}), target="y", outputs="group")
    carried = {"X__TEXT": ["b", "a"], "x__place": [7, 8], "spelled text": ["b", "a"]}
    query = ea.to_sql(emap, TABLE, dialect, carry=list(carried))
    found = ENGINES[dialect](request, pa.table({"x": ["a", "B"], **carried}), query)
    assert found.to_dict("list") == {**carried, "x__group": [2, 1]}


@pytest.mark.parametrize("database", [duckdb, sqlite3], ids=["duckdb", "sqlite"])
def test_a_columns_collation_does_not_join_levels(database, request):
    counts = {"aB": (90, 10), "Ab": (10, 90)}
    emap = ea.fit(from_counts(counts), target="y", outputs=["group", "imputed"])
    connection = database.connect(":memory:")
    connection.execute("create table t (x text collate nocase)")
    connection.execute("insert into t values ('aB'), ('Ab'), (' aB'), (' Ab'), ('AB')")
    found = connection.execute(ea.to_sql(emap, "t", request.node.callspec.id)).fetchall()
    assert found == [(2, "aB"), (1, "Ab"), (2, "aB"), (1, "Ab"), (-1, "AB")]


@pytest.mark.xdist_group("spark")
def test_nor_does_a_collation_on_spark(spark):
    table = from_counts({"aB": (90, 10), "Ab": (10, 90)})
    emap = ea.fit(table, target="y", outputs=["group"])
    collated = spark.createDataFrame(table).selectExpr("collate(x, 'UTF8_LCASE') as x", "y")
    assert ea.fit(collated, target="y", outputs=["group"]) == emap
    collated.createOrReplaceTempView("collated")
    for encoded in (spark.sql(ea.to_sql(emap, "collated", "spark")), ea.encode(emap, collated)):
        assert encoded.toArrow()["x__group"].to_pylist() == [1 + (x == "aB") for x in table["x"]]
