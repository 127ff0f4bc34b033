"""The same version, the same answers; and a new option changes no version."""

import subprocess
import sys
import unicodedata

import numpy as np
import pandas as pd
import pytest

import entropy_assets as ea
from entropy_assets.model.spec import Reading
from tests.examples import LOANS, from_counts
from tests.model.test_formats import FORMATS, VERSIONS


def through_the_store(store, emap, rows):
    store.promote(store.put(emap))
    return ea.encode(store.folder, rows)


def test_a_refit_with_the_other_date_order_reads_dates_its_own_way(tmp_path):
    days = pd.DataFrame({"day": pd.date_range("2025-01-01", periods=365)})
    days["y"] = days["day"] > "2025-07-01"
    (batch := tmp_path / "batch.csv").write_text("day,other\n01/12/2025,1\n")
    store, scored = ea.MapStore(tmp_path / "maps"), []
    for written in ("%m/%d/%Y", "%d/%m/%Y"):
        days.to_csv(tmp_path / "days.csv", date_format=written, index=False)
        emap = ea.fit(tmp_path / "days.csv", target="y", outputs="group")
        scored += through_the_store(store, emap, batch)["day__group"].tolist()
    assert scored == [1, 2]  # 12 January, then 1 December
    changes = ea.diff(*map(store.get, store.versions()))
    assert changes[["change", "old", "new"]].values.tolist() == [
        ["reading", {"day": "mdy"}, {"day": "dmy"}]
    ]


def test_a_refit_with_a_word_that_means_missing_takes_it_as_missing(tmp_path):
    table = from_counts({"a": (90, 10), "b": (50, 50), None: (10, 90)})
    store, unknown = ea.MapStore(tmp_path), pd.DataFrame({"x": ["unknown"]})
    maps = (
        ea.fit(table, target="y", outputs="group", missing_values=m) for m in (None, ["unknown"])
    )
    assert [through_the_store(store, emap, unknown)["x__group"][0] for emap in maps] == [-1, 0]


def test_every_option_that_new_rows_inherit_is_in_the_version(loans):
    changes = [
        {},
        {"missing_values": []},
        {"missing_values": ["?"]},
        {"encoding": "cp1251"},
        {"decimal": "."},
        {"date_order": "dmy"},
    ]
    assert {name for change in changes for name in change} == set(Reading.model_fields) - {
        "sheet",
        "table",
    }
    assert len({ea.fit(loans, **LOANS, **change).version for change in changes}) == len(changes)


def test_what_changes_no_answer_is_not_in_the_version(loans):
    plain = ea.fit(loans, **LOANS, missing_values=["?", "NA"])
    assert (
        ea.fit(loans, **LOANS, missing_values=["NA", "?"], alpha=0.05, sheet="a", table="b")
        == plain
    )


def test_an_edited_convention_is_refused(tmp_path):
    text = (FORMATS / "3" / "maps" / f"{VERSIONS[3]}.json").read_text(encoding="utf-8")
    (tmp_path / "map.json").write_text(text.replace('"dmy"', '"mdy"'), encoding="utf-8")
    with pytest.raises(ea.EntropyAssetsError, match="was changed"):
        ea.EntropyMap.load(tmp_path / "map.json")


def test_a_release_with_more_options_opens_every_map_and_fits_the_same_version(loans, tmp_path):
    program = f"""
from pydantic.fields import FieldInfo
import entropy_assets as ea
from entropy_assets.demo import synthetic_loans
from entropy_assets.model.spec import ColumnSpec

for options in (ColumnSpec, ea.Spec):
    options.model_fields["added"] = FieldInfo(annotation=int | None, default=None)
for model in (ColumnSpec, ea.Spec, ea.EntropyMap):
    model.model_rebuild(force=True)
for number in {list(VERSIONS)}:
    ea.MapStore(f"{FORMATS}/{{number}}/maps").current().save("copy.json")
    print(ea.EntropyMap.load("copy.json").version)
for added in (None, 1):
    print(ea.fit(synthetic_loans({len(loans)}), added=added, **{LOANS}).version)
"""
    done = subprocess.run(
        [sys.executable, "-c", program], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    *stored, unused, used = done.stdout.split()
    assert stored == list(VERSIONS.values())
    assert unused == ea.fit(loans, **LOANS).version != used


@pytest.mark.parametrize("form", ["NFC", "NFD"])
def test_a_map_that_stored_its_accents_apart_matches_either_form(form):
    """Release 0.2.0 wrote this map under pyarrow 21, whose NFC decomposes."""
    emap = ea.EntropyMap.load(FORMATS / "2" / "with_accents_apart.json")
    assert emap.column("x").groups[0].levels == ("Leo\u0301n",)
    written = {"x": ["León", "LEÓN", "Lima", "Añejo"], "y": ["Sí", "Sí", "No", "No"]}
    rows = pd.DataFrame(written).map(lambda text: unicodedata.normalize(form, text))
    assert ea.encode(emap, rows)["x__group"].tolist() == [1, 1, 2, -2]
    assert np.isfinite(ea.drift(emap, rows)["gain_kept"][0])


def test_a_fit_stores_its_accents_composed():
    emap = ea.fit(from_counts({"Leo\u0301n": (1, 50), "Lima": (50, 1)}), target="y")
    assert [group.levels for group in emap.column("x").groups] == [("Le\xf3n",), ("Lima",)]
