import time
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace
from uuid import uuid4

import dagster as dg
import pandas as pd
import pytest
from click.testing import CliRunner

import entropy_assets as ea
from entropy_assets.cli import main
from entropy_assets.dagster import Scoring, build_entropy_definitions
from entropy_assets.files import as_path
from entropy_assets.store import pointer
from tests.dagster.running import run
from tests.examples import LOANS
from tests.store.interruptions import interrupted
from tests.store.releases import feed, release

pytestmark = pytest.mark.xdist_group("s3")


@pytest.fixture
def bucket(s3_server):
    as_path(url := f"s3://tests-{uuid4().hex[:8]}").fs.mkdir(url)
    return url


def test_sources_store_and_outputs_live_in_a_bucket(bucket, loans, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for at, part in enumerate((loans[:1500], loans[1500:])):
        as_path(f"{bucket}/raw/{at}.parquet").write_bytes(part.to_parquet())
    as_path(f"{bucket}/new.csv").write_text(loans[:50].to_csv(index=False))
    for arguments in (
        [
            "run",
            f"{bucket}/raw/*.parquet",
            "--target",
            "bad",
            "--keys",
            "loan_id",
            "--out",
            f"{bucket}/out",
        ],
        ["encode", f"{bucket}/out/maps", f"{bucket}/new.csv", "--out", f"{bucket}/new.parquet"],
        ["versions", f"{bucket}/out/maps"],
    ):
        result = CliRunner().invoke(main, arguments, catch_exceptions=False)
        assert result.exit_code == 0, result.output
    emap, train = ea.fit_encode(loans, **LOANS)
    assert ea.MapStore(f"{bucket}/out/maps").current() == emap
    assert pd.read_parquet(f"{bucket}/out/encoded.parquet").equals(train)
    assert pd.read_parquet(f"{bucket}/new.parquet").equals(ea.encode(emap, loans[:50]))
    assert not list(tmp_path.iterdir())


def test_credentials_reach_no_file_metadata_or_log(bucket, loans):
    from upath import UPath

    root = UPath(f"{bucket}/out", key="dummy-key-id", secret="dummy-secret")
    (source := root.parent / "loans.parquet").write_bytes(loans.to_parquet())
    result = run(
        build_entropy_definitions("loans", source=source, spec=LOANS, root=root), "loans_fit"
    )
    assert "dummy" not in repr(result.all_events)
    assert not any(b"dummy" in path.read_bytes() for path in root.glob("**/*") if path.is_file())
    with pytest.raises(ea.EntropyAssetsError, match="must not hold credentials") as error:
        ea.fit("s3://dummy-key-id:dummy-secret@bucket/loans.csv", **LOANS)
    assert "dummy" not in str(error.value)


def test_a_failed_upload_leaves_the_store_whole(bucket, loans, monkeypatch):
    store, old, new = (
        ea.MapStore(f"{bucket}/maps"),
        ea.fit(loans[:2000], **LOANS),
        ea.fit(loans, **LOANS),
    )
    store.promote(store.put(old))
    files, call = type(store.folder.fs), type(store.folder.fs)._call_s3

    async def dropping_uploads(self, method, *arguments, **options):
        if method == "put_object" and "/log/" not in options["Key"]:
            raise ConnectionResetError("the connection dropped")
        return await call(self, method, *arguments, **options)

    for step in (lambda: store.put(new), lambda: store.promote(new.version)):
        with monkeypatch.context() as patch:
            patch.setattr(files, "_call_s3", dropping_uploads)
            with pytest.raises(ea.EntropyAssetsError, match=r"Cannot write s3://.*dropped"):
                step()
        assert store.current() == old
        assert old in [store.get(version) for version in store.versions()]
        step()
    assert store.current() == new


def test_promotions_at_once_leave_one_whole_winner(bucket, loans):
    store = ea.MapStore(f"{bucket}/maps")
    versions = [store.put(ea.fit(loans[: 2000 + at], **LOANS)) for at in range(4)]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(store.promote, versions))
    assert store.current().version in versions
    assert sorted(store.history().query("event == 'promoted'")["version"]) == sorted(versions)


def test_a_promotion_waits_for_a_copy_that_is_under_way(bucket, monkeypatch):
    store = ea.MapStore(f"{bucket}/maps")
    first, slow, last = (release(store, feed(number)) for number in (1, 2, 3))
    store.promote(first)
    with interrupted(store.root.folder, 3):  # it has made its draft and claimed its number
        store.promote(slow, "slow")
    assert store.current_version() == first
    (draft,) = store.root.folder.glob(".*.encoded.parquet")
    clock = SimpleNamespace(
        monotonic=time.monotonic, sleep=lambda _: draft.rename(store.root.encoded)
    )
    monkeypatch.setattr(pointer, "time", clock)
    store.promote(last, "last")
    assert store.history()["detail"].tolist()[-2:] == ["slow", "last"]


def test_an_absent_bucket_is_named(s3_server, loans):
    with pytest.raises(ea.EntropyAssetsError, match="s3://absent"):
        ea.fit("s3://absent/loans.csv", **LOANS)
    with pytest.raises(ea.EntropyAssetsError, match="Cannot write s3://absent"):
        ea.fit(loans, **LOANS).save("s3://absent/map.json")


def test_a_users_own_path_sees_what_another_process_wrote(bucket, loans):
    from upath import UPath

    own = UPath(bucket, default_block_size=1 << 23)
    other = as_path(bucket)
    (other / "raw/0.parquet").write_bytes(loans[:600].to_parquet())
    store = ea.MapStore(own / "maps")
    first = store.put(ea.fit(own / "raw", **LOANS))
    assert (len(list(own.glob("**/*.*"))), store.versions()) == (3, [first])
    (other / "raw/1.parquet").write_bytes(loans[600:1200].to_parquet())
    second = ea.MapStore(other / "maps").put(ea.fit(loans, **LOANS))
    assert ea.fit(own / "raw", **LOANS).rows == 1200
    assert store.get(second).rows == 4000


def test_steps_on_separate_machines_fit_score_and_load_with_a_paths_own_credentials(
    bucket, loans, monkeypatch
):
    from upath import UPath

    root = UPath(
        f"{bucket}/out", key="dummy-key-id", secret="dummy-secret", use_listings_cache=False
    )
    (root.parent / "loans.parquet").write_bytes(loans.to_parquet())
    (root.parent / "2026-01-01.csv").write_text(loans[:300].to_csv(index=False))
    monkeypatch.delenv("AWS_ACCESS_KEY_ID")
    monkeypatch.delenv("AWS_SECRET_ACCESS_KEY")
    scoring = Scoring(source=root.parent / "{partition}.csv", start="2026-01-01")
    defs = build_entropy_definitions(
        "loans", source=root.parent / "loans.parquet", spec=LOANS, root=root, scoring=scoring
    )
    for names in (["source", "profile"], ["groups"], ["candidate", "approval"]):
        run(defs, "loans_fit", asset_selection=[dg.AssetKey(["loans", name]) for name in names])
    run(defs, "loans_score", partition_key="2026-01-01")
    emap, table = ea.fit_encode(loans, **LOANS)
    assert defs.load_asset_value(["loans", "encoded"]).equals(table)
    scored = defs.load_asset_value(["loans", "scored"], partition_key="2026-01-01")
    assert scored.equals(ea.encode(emap, loans[:300]))
