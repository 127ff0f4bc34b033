"""A version is a whole release, and the current one governs."""

import shutil
from datetime import UTC, datetime, timedelta, timezone
from pathlib import Path

import pandas as pd
import pyarrow.parquet as pq
import pytest
from click.testing import CliRunner

import entropy_assets as ea
from entropy_assets.cli import main
from tests.store.releases import SPEC, feed, read, release, score, version_of


@pytest.fixture
def store(tmp_path):
    return ea.MapStore(tmp_path / "root" / "maps")


def live(store, *numbers):
    """Each feed is released and promoted in turn."""
    versions = []
    for number in numbers:
        versions.append(release(store, feed(number)))
        assert store.propose(versions[-1]).outcome == "promoted"
    return versions


def statuses(store):
    return store.to_frame()["status"].tolist()


def command(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


def test_each_version_keeps_its_table_and_the_pointer_switches_it(store):
    old, new = live(store, 1, 2)
    waiting = release(store, feed(3))
    for number, version in enumerate((old, new, waiting), start=1):
        assert read(store.table(version)).equals(ea.fit_encode(feed(number), SPEC)[1])
        assert version in store.root.report(version).read_text()
    assert version_of(store.root.encoded) == new
    assert statuses(store) == ["replaced", "current", "waiting"]
    store.promote(old)
    assert store.root.encoded.read_bytes() == store.table(old).read_bytes()
    assert statuses(store) == ["current", "rolled back", "waiting"]


def test_a_release_is_written_once(store, caplog):
    (version,) = live(store, 1)
    files = [store.path(version), store.table(version), store.root.report(version)]
    before = [(path.stat().st_ino, path.read_bytes()) for path in files]
    assert release(store, feed(1)) == version
    assert not caplog.text
    assert release(store, feed(1)[::-1]) == version
    assert "stays the first one written" in caplog.text
    assert [(path.stat().st_ino, path.read_bytes()) for path in files] == before


def test_a_refit_mends_a_damaged_table_which_no_promotion_publishes(store):
    old, new = live(store, 1, 2)
    store.table(old).write_bytes(b"not Parquet")
    with pytest.raises(ea.EntropyAssetsError, match="is damaged"):
        store.promote(old)
    ea.fit_encode(feed(1), SPEC)[1].assign(income__entropy=-1.0).to_parquet(store.table(old))
    with pytest.raises(ea.EntropyAssetsError, match="entropy_in_range FAILED"):
        store.promote(old)
    assert store.current_version() == version_of(store.root.encoded) == new
    store.promote(release(store, feed(1)))
    assert version_of(store.root.encoded) == old


@pytest.mark.parametrize("column", [0, 2])
def test_damage_within_any_column_is_refused_and_rebuilt(store, column):
    old, _ = live(store, 1, 2)
    whole = store.table(old).read_bytes()
    start = pq.read_metadata(store.table(old)).row_group(0).column(column).dictionary_page_offset
    store.table(old).write_bytes(whole[:start] + bytes(50) + whole[start + 50 :])
    with pytest.raises(ea.EntropyAssetsError, match=r"is damaged.* entropy-assets rebuild"):
        store.promote(old)
    assert ea.rebuild(store, old, feed(1).iloc[:, ::-1].assign(later=1)).read_bytes() == whole


@pytest.mark.parametrize(
    ("chosen", "barred"),
    [([0], {1, 2}), ([1], {2}), ([0, 2], {0, 1}), ([0, 1], {0, 2}), ([2], set())],
)
def test_what_a_person_went_back_past_never_returns_by_itself(store, chosen, barred):
    versions = live(store, 1, 2, 3)
    for at in chosen:
        store.promote(versions[at], "by hand")
    for at in barred:
        assert store.propose(release(store, feed(at + 1))).outcome == "rolled back"
    assert store.current_version() == versions[chosen[-1]]
    assert {at for at, own in enumerate(statuses(store)) if own == "rolled back"} == barred
    assert store.propose(release(store, feed(4))).outcome == "promoted"


def test_data_that_returns_by_itself_is_no_rollback(store):
    old, new = live(store, 1, 2)
    assert live(store, 1, 2) == [old, new]


def test_a_note_is_kept_or_nothing_happens(store):
    old, new = live(store, 1, 2)
    store.promote(new, "signed afterwards")
    assert store.to_frame()["note"].tolist() == ["passed its checks", "signed afterwards"]

    shutil.rmtree(store.folder / "log")
    (store.folder / "log").touch()
    store.promote(old, "with no log")
    assert store.history()["detail"].iloc[-1] == "with no log"

    (store.folder / "promotions" / ".lock").unlink(missing_ok=True)
    (store.folder / "promotions" / ".lock").mkdir()
    with pytest.raises(ea.EntropyAssetsError, match="Cannot write"):
        store.promote(new, "lost")
    assert store.current_version() == version_of(store.root.encoded) == old


@pytest.mark.parametrize("spoil", [Path.unlink, lambda path: path.write_text("{")])
def test_the_pointer_outlives_its_summary(store, spoil):
    old, _ = live(store, 1, 2)
    store.promote(old)
    spoil(store.folder / "current.json")
    assert store.current_version() == old


def test_as_of_gives_the_map_that_was_current_then(store):
    moments, versions = [datetime.now(UTC)], []
    for number in (1, 2):
        versions += live(store, number)
        moments.append(datetime.now(UTC))
    store.promote(versions[0])
    assert [store.as_of(moment).version for moment in moments[1:]] == versions
    in_lima = moments[2].astimezone(timezone(timedelta(hours=-5)))
    for spelled in (in_lima, in_lima.isoformat(), moments[2].replace(tzinfo=None)):
        assert store.as_of(spelled).version == versions[1]
    assert store.as_of(moments[2].date() + timedelta(2)).version == versions[0]
    with pytest.raises(ea.EntropyAssetsError, match=r"no current map at .* first promotion"):
        store.as_of(moments[0])
    for unclear in ("03/04/2026", 20260304, None):
        with pytest.raises(ea.EntropyAssetsError, match="is no time"):
            store.as_of(unclear)


def test_prune_spares_the_current_and_the_waiting_table_and_rebuild_restores(store, tmp_path):
    first, second, third, fourth = live(store, 1, 2, 3, 4)
    store.promote(first)
    waiting = release(store, feed(5))
    table = store.table(second).read_bytes()
    assert command("prune", store.folder, "--dry-run").stdout.count("Would delete") == 3
    assert store.prune(keep=1) == [third, second]
    assert fourth in command("prune", store.folder).stdout
    assert store.to_frame().query("table")["version"].tolist() == [first, waiting]
    assert len(store.versions()) == len(list(store.root.folder.glob("reports/*.html"))) == 5

    for version in (third, second):
        assert command("promote", store.folder, version).stderr.count("entropy-assets rebuild") == 1
    assert not store.root.encoded.exists()
    for number in (2, 3):
        feed(number).to_parquet(tmp_path / f"{number}.parquet")
    wrong = command("rebuild", store.folder, second, tmp_path / "3.parquet")
    assert "was not fitted on" in wrong.stderr
    assert command("rebuild", store.folder, second, tmp_path / "2.parquet").exit_code == 0
    assert store.root.encoded.read_bytes() == table
    assert store.get("latest").version == waiting


def test_a_root_given_for_its_store_is_named(store):
    live(store, 1)
    for arguments in (
        ("promote", store.root.folder, "latest"),
        ("sql", store.root.folder, "--table", "t"),
    ):
        assert f"Did you mean {store.folder}?" in command(*arguments).stderr


def test_a_file_that_someone_put_in_place_of_the_table_is_kept(store):
    (old,) = live(store, 1)
    for own in (read(store.root.encoded).head(5), pd.DataFrame({"mine": [1]})):
        own.to_parquet(store.root.encoded)
        content = store.root.encoded.read_bytes()
        store.promote(old)
        assert store.root.encoded.read_bytes() == store.table(old).read_bytes()
        assert content in [path.read_bytes() for path in store.root.folder.glob("kept/*/*.parquet")]


@pytest.mark.parametrize("name", ["maps", "approved"])
def test_a_store_leaves_a_table_alone_that_is_not_its_own(tmp_path, name):
    store, beside = ea.MapStore(tmp_path / name), tmp_path / "encoded.parquet"
    old, new = (store.put(ea.fit(feed(number), SPEC)) for number in (1, 2))
    ea.encode(store.get(old), feed(3), out=beside)
    content = beside.read_bytes()
    for version in (old, new):
        store.promote(version)
    assert sorted(path.name for path in tmp_path.iterdir()) == sorted([name, beside.name])
    assert beside.read_bytes() == content


class TestAReleasedRoot:
    """Its first version is current again, and `encoded.parquet` is the waiting third's."""

    @pytest.fixture
    def store(self, tmp_path):
        shutil.copytree(Path(__file__).parent / "released", tmp_path, dirs_exist_ok=True)
        return ea.MapStore(tmp_path / "root" / "maps")

    def test_it_opens_and_reading_changes_nothing(self, store):
        files = sorted(store.root.folder.rglob("*"))
        assert statuses(store) == ["current", "rolled back", "waiting"]
        assert store.table("latest") == store.root.encoded
        assert store.prune() == []
        assert store.as_of("2030-01-01") == store.current()
        with pytest.raises(ea.EntropyAssetsError, match="run: entropy-assets rebuild"):
            store.table()
        assert sorted(store.root.folder.rglob("*")) == files

    def test_it_loses_nothing_and_its_table_follows_its_version(self, store):
        before = [
            path.read_bytes() for path in store.root.folder.rglob("*.*") if path.stem != "current"
        ]
        first, _, third = store.versions()
        table = store.root.encoded.read_bytes()
        live(store, 1)
        store.promote(first)
        assert not store.root.encoded.exists()
        assert score(store, "2026-02-01", feed(2)).report.version == first
        store.promote(third)
        assert store.root.encoded.read_bytes() == table
        after = [path.read_bytes() for path in store.root.folder.rglob("*") if path.is_file()]
        assert all(content in after for content in before)

    def test_its_rollback_holds_though_the_same_fit_has_a_new_version(self, store, tmp_path):
        refitted = release(store, tmp_path / "fit2.parquet")
        assert refitted not in store.versions()[:3]
        assert store.propose(refitted).outcome == "rolled back"
        assert store.to_frame()["held_for"].iloc[-1] == "the same fit was rolled back"

    def test_its_map_guards_the_gate(self, store):
        proposal = store.propose(release(store, feed(1).assign(income=30_000)))
        assert [failure.columns for failure in proposal.gate.failures] == [["income"]]

    def test_its_scored_month_keeps_its_version(self, store, tmp_path):
        before = read(store.root.scored("2026-01-01"))
        score(store, "2026-01-01", tmp_path / "2026-01-01.csv")
        assert version_of(store.root.scored("2026-01-01")) == store.versions()[1]
        assert read(store.root.scored("2026-01-01")).equals(before)

    def test_a_table_is_rebuilt_out_of_fold_from_its_own_rows_alone(self, store, tmp_path):
        written, third = read(store.root.encoded), store.versions()[2]
        store.root.encoded.unlink()
        with pytest.raises(ea.EntropyAssetsError, match="gives other counts in column"):
            ea.rebuild(store, third, tmp_path / "fit2.parquet")
        rebuilt = read(ea.rebuild(store, third, tmp_path / "fit3.parquet"))
        in_sample = ea.encode(store.get(third), tmp_path / "fit3.parquet")
        assert rebuilt.dtypes.equals(written.dtypes)
        assert rebuilt["income__woe"].corr(written["income__woe"]) > 0.9
        assert rebuilt["income__woe"].nunique() > in_sample["income__woe"].nunique()
        ea.rebuild(store.folder, "current", tmp_path / "fit1.parquet")
        assert version_of(store.root.encoded) == store.versions()[0]
