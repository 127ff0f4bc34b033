"""Each check can fail, and says where."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import entropy_assets as ea
from tests.checks.corruptions import MAP_FAULTS, TABLE_FAULTS
from tests.examples import LOANS


@pytest.fixture(scope="module")
def fitted(loans):
    return ea.fit_encode(loans, **LOANS)


def test_a_sound_map_and_table_pass(fitted):
    report = ea.check(*fitted)
    assert report.success
    assert (
        report.to_frame()[["subject", "success"]].values.tolist()
        == [["map", True]] * 3 + [["table", True]] * 3
    )


@pytest.mark.parametrize("fault", MAP_FAULTS)
def test_a_corrupt_map_fails_and_cannot_become_current(fitted, fault, tmp_path):
    corrupt, check, named = MAP_FAULTS[fault]
    emap, store = corrupt(fitted[0]), ea.MapStore(tmp_path)
    assert named in next(
        result.message for result in ea.check(emap).failures if result.name == check
    )
    store.promote(store.put(fitted[0]))
    with pytest.raises(ea.EntropyAssetsError, match=named):
        store.promote(store.put(emap))
    assert store.current() == fitted[0]


@pytest.mark.parametrize("fault", TABLE_FAULTS)
@pytest.mark.parametrize("form", ["pandas", "Parquet", "CSV"])
def test_a_corrupt_table_fails(fitted, fault, form, tmp_path):
    corrupt, check, named = TABLE_FAULTS[fault]
    emap, table = fitted[0], corrupt(fitted[1].copy())
    if form == "Parquet":
        table.to_parquet(table := tmp_path / "table.parquet")
    elif form == "CSV":
        table.to_csv(table := tmp_path / "table.csv", index=False)
    report = ea.check(emap, table, rows=4000 if form == "CSV" else None)
    assert not report.success
    assert named in next(result.message for result in report.failures if result.name == check)


def test_nan_that_is_not_null_is_caught_in_a_file(fitted, tmp_path):
    table = pa.table(fitted[1])
    values = table["age__woe"].to_numpy().copy()
    values[-1] = np.nan
    pq.write_table(
        table.drop_columns("age__woe").append_column("age__woe", pa.array(values)),
        tmp_path / "t.parquet",
    )
    assert [result.columns for result in ea.check(fitted[0], tmp_path / "t.parquet").failures] == [
        ["age__woe"]
    ]


def test_a_table_from_another_version_fails(fitted, loans):
    other = ea.fit(loans[:2000], **LOANS)
    assert f"encoded by version {fitted[0].version}" in repr(ea.check(other, fitted[1]))


def test_bits_are_checked_against_log2_k():
    emap, train = ea.fit_encode(pd.DataFrame({"x": 1, "y": [0, 1] * 10}), target="y", base=2)
    assert train["x__entropy"].max() == 1
    assert ea.check(emap, train).success
    assert not ea.check(emap, train.assign(x__entropy=1.001)).success
