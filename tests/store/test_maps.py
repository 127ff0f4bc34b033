import json

import pytest

import entropy_assets as ea
from tests.examples import LOANS


@pytest.fixture(scope="module")
def maps(loans):
    return ea.fit(loans[:2000], **LOANS), ea.fit(loans, **LOANS)


def test_the_pointer_moves_only_on_promotion_and_can_move_back(maps, tmp_path):
    store = ea.MapStore(tmp_path / "maps")
    old, new = (store.put(emap, "loans.csv") for emap in maps)
    with pytest.raises(ea.EntropyAssetsError, match="no current map"):
        store.current()
    for version in (old, new, new, old):
        store.promote(version)
        assert store.current().version == version
    assert store.versions() == [old, new]
    assert store.history()[["event", "version", "detail"]].values.tolist() == [
        ["fitted", old, "loans.csv, 2,000 rows"],
        ["fitted", new, "loans.csv, 4,000 rows"],
        *(["promoted", version, ""] for version in (old, new, old)),
    ]


def test_latest_is_the_last_fitted_even_if_it_was_kept_before(maps, tmp_path):
    store = ea.MapStore(tmp_path)
    for emap in (*maps, maps[0]):
        store.put(emap)
        assert store.get("latest") == emap
    assert store.versions() == [emap.version for emap in maps]


def test_a_refit_with_a_number_that_means_missing_is_another_version(loans, tmp_path):
    store = ea.MapStore(tmp_path)
    store.put(plain := ea.fit(loans, **LOANS))
    kept = store.get(store.put(ea.fit(loans, missing_values=[-5], **LOANS)))
    coded, blank = (loans[:3].assign(income=value) for value in (-5.0, float("nan")))
    assert ea.encode(kept, coded).equals(ea.encode(plain, blank))
    assert ea.diff(plain, kept)[["what", "old", "new"]].values.tolist() == [
        ["missing_values", None, ["-5"]]
    ]


def test_a_kept_version_is_not_written_again_unless_damaged(maps, tmp_path):
    store = ea.MapStore(tmp_path)
    path = store.path(store.put(maps[0]))
    written = path.stat().st_ino
    store.put(maps[0])
    assert (path.stat().st_ino, len(store.history())) == (written, 1)
    path.write_text("{")
    assert store.get(store.put(maps[0])) == maps[0]


@pytest.mark.parametrize("version", ["0" * 16, "../current"])
def test_an_unknown_version_is_named(maps, tmp_path, version):
    with pytest.raises(ea.EntropyAssetsError, match=version):
        ea.MapStore(tmp_path).promote(version)


def edited(change):
    def edit(text):
        document = json.loads(text)
        change(document)
        return json.dumps(document)

    return edit


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda text: text[:500], "damaged"),
        (lambda text: "[]", "not an entropy map"),
        (edited(lambda d: d.pop("classes")), "classes: Field required"),
        (edited(lambda d: d.update(format_version=99)), "map format 99.*Upgrade"),
        (
            edited(lambda d: d["columns"][1]["groups"][0].update(entropy=0.3)),
            "changed in column 'income'",
        ),
        (edited(lambda d: d["columns"][0]["cuts"].append(99)), "changed in column 'age'"),
        (edited(lambda d: d["spec"].update(unseen="missing")), "was changed after"),
    ],
)
def test_a_damaged_or_edited_map_is_refused(maps, tmp_path, spoil, message):
    (tmp_path / "map.json").write_text(spoil(maps[1].to_json()))
    with pytest.raises(ea.EntropyAssetsError, match=message):
        ea.EntropyMap.load(tmp_path / "map.json")


def test_a_saved_map_loads_whole(maps, tmp_path):
    maps[1].save(tmp_path / "map.json")
    assert ea.EntropyMap.load(tmp_path / "map.json").model_dump() == maps[1].model_dump()
