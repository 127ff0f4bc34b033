import sys
from datetime import datetime

import duckdb
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import entropy_assets as ea
from entropy_assets import progress
from entropy_assets.files import as_path
from entropy_assets.tables import parquet
from tests.examples import LOANS


def test_an_int96_time_of_9999_is_as_written(tmp_path):
    moments = [datetime(9999, 12, 31), datetime(2020, 1, 1)] * 10
    table = pa.table({"x": moments, "end": moments, "y": [0, 1] * 10})
    path = tmp_path / "t.parquet"
    pq.write_table(table, path, use_deprecated_int96_timestamps=True, store_schema=False)
    _, train = ea.fit_encode(path, target="y", carry="end", outputs="imputed")
    assert train["x__imputed"].tolist() == train["end"].tolist() == moments


@pytest.mark.parametrize("writer", ["duckdb", "pyarrow"])
def test_delta_encoded_text_is_as_written(writer, tmp_path):
    table, path = pa.table({"x": ["a", "b", None, "a"] * 500}), tmp_path / "t.parquet"
    if writer == "duckdb":
        options = "parquet_version v2, dictionary_size_limit 1"
        duckdb.sql(f"copy (from table_) to '{path}' ({options})".replace("table_", '"table"'))
    else:
        pq.write_table(table, path, use_dictionary=False, column_encoding="DELTA_BYTE_ARRAY")
    assert "DELTA" in "".join(pq.read_metadata(path).row_group(0).column(0).encodings)
    assert ea.profile(path)["top_levels"][0] == {"a": 1000, "b": 500}


@pytest.mark.parametrize("stage", ["Profiling columns", "Counting rows", "Encoding rows"])
@pytest.mark.parametrize("rows", [4000, 1000], ids=["as long", "shorter"])
def test_a_file_that_is_replaced_during_a_read_is_an_error(
    loans, stage, rows, tmp_path, monkeypatch
):
    monkeypatch.setattr("entropy_assets.tables.table._CELLS_IN_BATCH", 1)
    path, other = tmp_path / "t.parquet", tmp_path / "other.parquet"
    loans.to_parquet(path)
    loans[::-1][:rows].to_parquet(other, index=False)

    def replace_once(now, done, total):
        if now == stage and other.exists():
            other.replace(path)

    with (
        progress.watched_by(replace_once),
        pytest.raises(ea.EntropyAssetsError, match=r"t\.parquet changed while it was being read"),
    ):
        ea.fit_encode(path, out=tmp_path / "out.parquet", **LOANS)
    assert [file.name for file in tmp_path.iterdir()] == ["t.parquet"]


def test_a_text_file_that_grows_during_a_read_is_an_error(tmp_path, caplog):
    path = tmp_path / "t.csv"
    path.write_text("x,y\n1,0\n,\n2,1\n")

    def append(record):
        """The notice of the blank row comes while the file is being read."""
        with path.open("a") as file:
            file.write("3,1\n")

    progress.log.addFilter(append)
    try:
        with pytest.raises(ea.EntropyAssetsError, match="changed while it was being read"):
            ea.profile(path)
    finally:
        progress.log.removeFilter(append)


@pytest.mark.parametrize("small_file", [1, 1 << 20], ids=["streamed", "gathered"])
def test_many_small_files_give_the_output_of_one(loans, small_file, tmp_path, monkeypatch):
    monkeypatch.setattr(parquet, "_BYTES_OF_A_SMALL_FILE", small_file)
    (tmp_path / "parts").mkdir()
    for at, rows in enumerate(np.array_split(np.arange(len(loans)), 100)):
        loans.iloc[rows].to_parquet(tmp_path / "parts" / f"{at:03}.parquet", index=False)
    emap = ea.fit(tmp_path / "parts", **LOANS)
    assert emap == ea.fit(loans, **LOANS)
    path = ea.encode(emap, tmp_path / "parts", out=tmp_path / "out.parquet").path
    assert pq.read_metadata(path).num_row_groups == 1
    assert pd.read_parquet(path).equals(ea.encode(emap, loans))


@pytest.fixture
def delta(tmp_path):
    """After two overwrites, an append with one more column, and a deletion."""
    deltalake, folder = pytest.importorskip("deltalake"), tmp_path / "my lake"

    def rows(first, last):
        ids = np.arange(first, last)
        return pd.DataFrame({"id": ids, "part": np.where(ids % 2, "a b", "007"), "y": ids % 3 // 2})

    for first in (0, 2000, 4000):
        deltalake.write_deltalake(
            folder, rows(first, first + 2000), mode="overwrite", partition_by="part"
        )
    later = rows(6000, 6100).assign(x=1.5)
    deltalake.write_deltalake(folder, later, mode="append", schema_mode="merge")
    deltalake.DeltaTable(folder).delete("id < 4100")
    return folder


def assert_live_rows(location):
    _, train = ea.fit_encode(location, target="y", keys="id", outputs="imputed")
    assert sorted(train["id"]) == list(range(4100, 6100))
    assert train["part__imputed"].tolist() == np.where(train["id"] % 2, "a b", "007").tolist()
    assert ea.profile(location, features="x")["missing"][0] == 1900


def test_a_delta_table_gives_its_live_rows(delta):
    assert_live_rows(delta)


@pytest.mark.xdist_group("s3")
def test_a_delta_table_in_a_bucket(delta, s3_server):
    lake = as_path("s3://lake-of-tests/table")
    lake.fs.mkdir("lake-of-tests")
    lake.fs.put(str(delta), lake.path, recursive=True)
    assert_live_rows(lake)


@pytest.mark.parametrize("inside", ["**/*.parquet", "part=007", "..", "../*/*/*.parquet"])
def test_files_picked_from_a_delta_table_are_refused(delta, inside):
    with pytest.raises(ea.EntropyAssetsError, match=r"Delta format.*Name that folder itself"):
        ea.profile((delta / inside).resolve())


def test_a_delta_table_that_cannot_be_read_rightly_is_refused(delta, monkeypatch):
    import deltalake

    feature = deltalake.TableFeatures.DeletionVectors
    deltalake.DeltaTable(delta).alter.add_feature(feature, allow_protocol_versions_increase=True)
    with pytest.raises(ea.EntropyAssetsError, match=r"Delta table.*deletionVectors"):
        ea.profile(delta)
    monkeypatch.setitem(sys.modules, "deltalake", None)
    with pytest.raises(ea.EntropyAssetsError, match="Install the extra delta"):
        ea.profile(delta)


@pytest.mark.parametrize("inside", ["", "data", "data/*.parquet"])
@pytest.mark.parametrize(
    ("log", "kind"),
    [("metadata/v1.metadata.json", "Iceberg"), (".hoodie/hoodie.properties", "Hudi")],
)
def test_an_iceberg_or_hudi_folder_is_refused(loans, log, kind, inside, tmp_path):
    for path in (tmp_path / log, tmp_path / "data" / "0.parquet"):
        path.parent.mkdir()
    (tmp_path / log).write_text("{}")
    loans.to_parquet(tmp_path / "data" / "0.parquet")
    with pytest.raises(ea.EntropyAssetsError, match=f"in the {kind} format"):
        ea.profile(tmp_path / inside)
