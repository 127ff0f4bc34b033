"""A store of each format opens, whole, and encodes as it did. A release's is never rewritten."""

from pathlib import Path

import pandas as pd
import pytest

import entropy_assets as ea
from entropy_assets.model.versions import FORMAT_VERSION

FORMATS = Path(__file__).parent / "formats"
VERSIONS = {1: "730bd24cd1ce35f8", 2: "35ce3074104815be", 3: "1c455072b6750a95"}


@pytest.mark.parametrize("format_version", range(1, FORMAT_VERSION + 1))
def test_a_released_store_opens_and_encodes(format_version):
    folder = FORMATS / str(format_version)
    store = ea.MapStore(folder / "maps")
    emap = store.current()
    assert store.to_frame()[["version", "current", "note"]].values.tolist() == [
        [VERSIONS[format_version], True, "approved"]
    ]
    assert emap.version == VERSIONS[format_version]
    assert ea.check(emap).success
    assert ea.encode(emap, folder / "rows.parquet").equals(
        pd.read_parquet(folder / "encoded.parquet")
    )


def test_format_1_keeps_a_version_that_leaves_out_missing_values(tmp_path):
    emap = ea.EntropyMap.load(FORMATS / "1" / "with_missing_values.json")
    emap.save(tmp_path / "copy.json")
    assert (emap.version, emap.spec.missing_values) == ("ee76420211a8ded8", ("-5",))
    assert ea.EntropyMap.load(tmp_path / "copy.json") == emap
