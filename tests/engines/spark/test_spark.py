"""Spark gives the map and the values that this machine gives, also through Spark Connect."""

import shutil

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from click.testing import CliRunner

import entropy_assets as ea
from entropy_assets import contract
from entropy_assets.cli import main
from entropy_assets.dagster import Scoring, build_entropy_definitions
from tests.awkward import NAME, OPTIONS, assert_same, awkward, new_rows
from tests.dagster.running import JANUARY, config, run, shown
from tests.examples import LOANS, LOSSES, draw, losses, panel, stepped

pytestmark = [
    pytest.mark.xdist_group("spark"),
    pytest.mark.filterwarnings("ignore:PySpark does not yet"),
]


@pytest.fixture(scope="module")
def local():
    return ea.fit_encode(awkward(6000), **OPTIONS)


@pytest.mark.parametrize("partitions", [1, 5])
def test_the_map_and_the_training_table_are_the_same(any_spark, local, partitions):
    emap, train = ea.fit_encode(
        any_spark.createDataFrame(awkward(6000)).repartition(partitions), **OPTIONS
    )
    assert emap.to_frame().equals(local[0].to_frame())
    assert emap.version == local[0].version
    assert_same(train.toArrow().to_pandas(), local[1].to_pandas())


def test_new_rows_are_encoded_checked_and_measured_alike(any_spark, local):
    emap, table = local[0], new_rows(local[0])
    frame = any_spark.createDataFrame(table)
    encoded = ea.encode(emap, frame)
    assert_same(encoded.toArrow().to_pandas(), ea.encode(emap, table).to_pandas())
    assert ea.check(emap, encoded, rows=400).success
    spoilt = encoded.withColumn("day__woe", encoded["day__woe"] * float("nan"))
    assert [result.columns for result in ea.check(emap, spoilt, rows=401).failures] == [
        ["day__woe"],
        [],
    ]
    labelled = awkward(500, seed=2)
    pd.testing.assert_frame_equal(
        ea.drift(emap, any_spark.createDataFrame(labelled)), ea.drift(emap, labelled)
    )


def test_encoding_is_lazy_runs_no_python_and_leaves_the_users_cache(spark, local):
    frame = spark.createDataFrame(new_rows(local[0])).cache()
    spark.sparkContext.setJobGroup("lazy", "")
    encoded = ea.encode(local[0], frame)
    assert not spark.sparkContext.statusTracker().getJobIdsForGroup("lazy")
    assert "Python" not in encoded._jdf.queryExecution().executedPlan().toString()
    assert frame.storageLevel.useMemory
    frame.unpersist()


def test_profile_and_rank_are_the_same(any_spark):
    table, options = (
        awkward(6000, classes=3),
        {"target": "y", "keys": "id", "columns": OPTIONS["columns"]},
    )
    frame = any_spark.createDataFrame(table)
    pd.testing.assert_frame_equal(ea.profile(frame, **options), ea.profile(table, **options))
    pd.testing.assert_frame_equal(ea.rank(frame, **options), ea.rank(table, **options))


def test_weights_selection_discovery_and_pooling_are_the_same(any_spark, monkeypatch):
    monkeypatch.setattr(contract, "MOST_LEVELS_LISTED", 40)
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.normal(size=(3000, 22)).round(2)).add_prefix("x")
    table["y"] = draw(
        random, 0.15 + 0.5 * ((table["x20"] > 0) ^ (table["x21"] > 0)) + 0.2 * (table["x0"] > 0)
    )
    table = pa.table(
        table.assign(
            twin=table["x0"] * 2,
            w=random.uniform(0, 2, 3000),
            zip=(table["x0"] * 40).round().astype(str),
        )
    )
    options = {
        "target": "y",
        "weight": "w",
        "interactions": "auto",
        "select_top": 3,
        "cuts": "search",
        "columns": {"zip": {"kind": "high_cardinality"}},
    }
    emap = ea.fit(any_spark.createDataFrame(table), **options)
    assert emap.columns[-1].name == "x20_x_x21"
    assert emap.version == ea.fit(table, **options).version


@pytest.mark.parametrize("options", [{}, {"select_min_gain": 1e-9}])
def test_the_passes_do_not_grow_with_the_columns(spark, options):
    def jobs(copies):
        table = awkward(3000).select(["amount", "halved", NAME])
        wide = pa.table(
            {f"{name} {at}": table[name] for at in range(copies) for name in table.column_names}
        )
        spark.sparkContext.setJobGroup(group := f"{copies} copies, {options}", "")
        ea.fit(
            spark.createDataFrame(wide.append_column("y", awkward(3000)["y"])),
            target="y",
            **options,
        )
        return len(spark.sparkContext.statusTracker().getJobIdsForGroup(group))

    assert jobs(2) == jobs(8)


def test_a_text_file_settles_how_later_batches_are_read(any_spark, tmp_path):
    rows = [f"{at // 10},{at % 10}5;{at % 40}%;{at % 3}.50;{int(at > 150)}" for at in range(300)]
    (training := tmp_path / "training.csv").write_text("\n".join(["amount;rate;code;y", *rows]))
    options = {"target": "y", "columns": {"code": {"kind": "categorical"}}, "cuts": "quantile"}
    emap, local = ea.fit(training, engine="spark", **options), ea.fit(training, **options)
    assert (emap.version, emap.written) == (local.version, local.written)
    assert emap.written.conventions["amount"] == ","
    (batch := tmp_path / "batch.csv").write_text("amount;rate;code\n1,234;0,12;1.50\n")
    with pytest.raises(ea.EntropyAssetsError, match="fitted on percentages"):
        ea.encode(emap, batch, engine="spark")


@pytest.mark.parametrize("code", ["no file", "NA"])
def test_a_worded_special_code_among_numbers_is_refused(any_spark, tmp_path, code):
    rows = [f"{at if at % 9 else code},{int(at > 150)}" for at in range(300)]
    (source := tmp_path / "scores.csv").write_text("\n".join(["score,y", *rows]))
    options = {"target": "y", "columns": {"score": {"special": [code]}}}
    emap = ea.fit(source, **options)
    with pytest.raises(ea.EntropyAssetsError, match=f"special code '{code}'.*Spark"):
        ea.fit(source, engine="spark", **options)
    with pytest.raises(ea.EntropyAssetsError, match=f"special code '{code}'.*Spark"):
        ea.encode(emap, source, engine="spark")
    with pytest.raises(Exception, match=f"must hold numbers, but holds {code}"):
        ea.encode(emap, any_spark.createDataFrame(pa.table({"score": ["7", code]}))).collect()


def test_special_codes_in_a_text_file_keep_their_groups(any_spark, tmp_path):
    days = pd.date_range("2020-01-01", periods=300).strftime("%Y-%m-%d")
    rows = [
        f"{at},{['own', 'rent', 'NA', ''][at // 80]},{day if at % 5 else '2099-12-31'},"
        f"{at if at % 4 else -9},{int(at > 150 or at % 5 == 0)}"
        for at, day in enumerate(days)
    ]
    (source := tmp_path / "loans.csv").write_text("\n".join(["id,home,day,score,y", *rows]))
    codes = {"home": ["NA"], "day": ["2099-12-31"], "score": [-9, "no file"]}
    options = {
        "target": "y",
        "keys": "id",
        "columns": {name: {"special": own} for name, own in codes.items()},
    }
    emap = ea.fit(source, **options)
    assert ea.fit(source, engine="spark", **options).version == emap.version
    assert_same(
        ea.encode(emap, source, engine="spark").toArrow().to_pandas(), ea.encode(emap, source)
    )


@pytest.mark.parametrize("markers", [None, ["NaN", "NA", "-9", "Infinity"]])
def test_markers_in_text_are_missing_even_where_spark_could_parse_them(any_spark, markers):
    at = np.arange(300)
    training = pd.DataFrame({"id": at, "score": at / 2, "y": at > 100})
    emap = ea.fit(training, target="y", keys="id", missing_values=markers)
    texts = ["7", "140.5", "", *(markers or ["NaN", "nan", "NA"])]
    rows = pa.table({"id": range(len(texts)), "score": texts})
    typed = pd.DataFrame({"id": range(len(texts)), "score": [7, 140.5, *[None] * (len(texts) - 2)]})
    assert_same(
        ea.encode(emap, any_spark.createDataFrame(rows)).toArrow().to_pandas(),
        ea.encode(emap, typed),
    )


def test_what_spark_cannot_do_is_said(any_spark, local, tmp_path):
    frame = any_spark.createDataFrame(awkward(200))
    with pytest.raises(ea.EntropyAssetsError, match="Spark cannot write"):
        ea.encode(local[0], frame, out=tmp_path / "encoded.csv")
    with pytest.raises(ea.EntropyAssetsError, match="needs keys"):
        ea.fit_encode(frame, target="y")
    with pytest.raises(ea.EntropyAssetsError, match="'halved' holds numbers or dates as text"):
        ea.fit(frame.selectExpr("concat('$', halved) as halved", "y"), target="y")
    with pytest.raises(ea.EntropyAssetsError, match="'halved' must hold numbers, but holds b"):
        ea.drift(local[0], frame.withColumn("halved", frame["branch"]))


@pytest.mark.parametrize("source", ["loans.parquet", "loans.csv"])
def test_the_cli_and_the_assets_can_choose_spark(any_spark, loans, tmp_path, source):
    pq.write_table(pa.table(loans), tmp_path / "loans.parquet")
    loans.to_csv(tmp_path / "loans.csv", index=False)
    (tmp_path / "out" / "encoded.parquet").parent.mkdir()
    (tmp_path / "out" / "encoded.parquet").write_text("an earlier output")
    arguments = [
        "run",
        tmp_path / source,
        "--target",
        "bad",
        "--keys",
        "loan_id",
        "--engine",
        "spark",
        "--out",
        tmp_path / "out",
    ]
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    emap, train = ea.fit_encode(loans, **LOANS)
    assert ea.MapStore(tmp_path / "out" / "maps").current() == emap
    assert (
        pd.read_parquet(tmp_path / "out" / "encoded.parquet")
        .sort_values("loan_id", ignore_index=True)
        .equals(train)
    )
    assert "encoded by version" in repr(
        ea.check(ea.fit(loans[:999], **LOANS), tmp_path / "out" / "encoded.parquet")
    )


def test_without_java_the_message_says_so(loans, monkeypatch):
    session = pytest.importorskip("pyspark.sql").SparkSession
    monkeypatch.setattr(session, "getActiveSession", lambda: None)
    monkeypatch.setattr(shutil, "which", lambda name: None)
    monkeypatch.delenv("JAVA_HOME", raising=False)
    with pytest.raises(ea.EntropyAssetsError, match="needs Java 17"):
        ea.fit(loans, engine="spark", **LOANS)


def test_a_rollback_switches_sparks_folder_and_a_rerun_keeps_its_own(any_spark, loans, tmp_path):
    def fit(rows):
        pq.write_table(pa.table(rows), tmp_path / "loans.parquet")
        return shown(run(defs, "loans_fit"), "map")["version"]

    def score(**values):
        run(defs, "loans_score", partition_key=JANUARY, **config("scored", **values))
        return set(pd.read_parquet(store.root.scored(JANUARY))["entropy_version"])

    loans, store = loans[["loan_id", "income", "bad"]], ea.MapStore(tmp_path / "out" / "maps")
    loans[:300].to_parquet(tmp_path / f"{JANUARY}.parquet")
    spec = {**LOANS, "stamp": True}
    defs = build_entropy_definitions(
        "loans",
        source=tmp_path / "loans.parquet",
        spec=spec,
        root=tmp_path / "out",
        engine="spark",
        scoring=Scoring(source=tmp_path / "{partition}.parquet", start=JANUARY),
    )
    # As an earlier release left it: a folder, with no copy in tables/.
    first, _ = ea.fit_encode(loans, out=store.root.encoded, engine="spark", **spec)
    store.put(first)
    (store.folder / "current.json").write_text(f'{{"version": "{first.version}"}}')
    second = fit(loans[:3000])
    assert score() == {second}
    store.promote(first.version)
    table = pd.read_parquet(store.root.encoded).sort_values("loan_id", ignore_index=True)
    assert table.equals(ea.fit_encode(loans, **spec)[1])
    assert score(version="current") == {first.version}
    assert len(list(tmp_path.glob(f"out/kept/scored/{JANUARY}/{second}-*/_SUCCESS"))) == 1
    fit(loans[:3500])
    assert set(store.prune()) == {first.version, second}
    assert len(pd.read_parquet(store.root.encoded)) == 3500


def snapshots():
    table = panel(500, 8).assign(row=lambda own: own.index, n=lambda own: own.index % 4)
    return table.assign(w=1 + table["y"] / 2, free=table["free"].mask(table["row"] % 9 == 0))


@pytest.mark.parametrize(
    "options",
    [
        {"keys": ["customer_id", "month"], "carry": "row", "select_top": 2},
        {"keys": "row", "frequency": "n", "weight": "w", "exclude": ["customer_id", "month"]},
        {"entity": "customer_id", "time": "month", "carry": "row", "frequency": "n"}
        | {"label_delay": "1 month", "holdout": "2 months", "window": "4 months"},
    ],
    ids=["inferred", "frequency", "window"],
)
def test_entities_frequencies_and_windows_are_the_same(any_spark, options):
    table, options = snapshots(), {"target": "y", "outputs": ["woe", "imputed"], **options}
    emap, train = ea.fit_encode(table, **options)
    found, encoded = ea.fit_encode(any_spark.createDataFrame(pa.table(table)), **options)
    assert (found, found.entities) == (emap, emap.entities)
    assert found.out_of_time == pytest.approx(emap.out_of_time)
    encoded = encoded.toArrow().to_pandas().sort_values("row", ignore_index=True)
    pd.testing.assert_frame_equal(
        encoded.drop(columns="month", errors="ignore"),
        train.drop(columns="month", errors="ignore"),
        check_dtype=False,
    )


def test_copies_of_rows_are_found_alike(any_spark, monkeypatch):
    monkeypatch.setattr("entropy_assets.fitting.copies._ROUGH_ROWS", 400)
    table = panel(1500, 1).drop(columns=["customer_id", "month"]).round({"driver": 0})
    table = pd.concat(
        [table.mask(table == table["noise0"][0])] * 2, ignore_index=True
    ).reset_index()
    emap, train = ea.fit_encode(table, target="y", keys="index")
    found, encoded = ea.fit_encode(
        any_spark.createDataFrame(pa.table(table)), target="y", keys="index"
    )
    assert (found, found.entities, found.entities.count) == (emap, emap.entities, 1500)
    pd.testing.assert_frame_equal(
        encoded.toArrow().to_pandas().sort_values("index", ignore_index=True), train
    )


@pytest.mark.parametrize(
    "written",
    [
        lambda own: own.dt.strftime("%m/%Y"),
        lambda own: own.dt.year * 100 + own.dt.month,
        lambda own: (own + pd.Timedelta("23h")).dt.tz_localize("America/New_York"),
    ],
)
def test_stability_is_the_same(any_spark, written, tmp_path):
    table = snapshots().assign(month=lambda own: written(own["month"]), w=2.0)
    emap = ea.fit(
        table,
        target="y",
        weight="w",
        entity="customer_id",
        time="month",
        features=["driver", "employer"],
        alpha=1,
    )
    table.loc[::3, "w"] = np.nan
    table.to_parquet(tmp_path / "rows.parquet")
    found = ea.stability(emap, tmp_path / "rows.parquet", by="group", engine="spark")
    pd.testing.assert_frame_equal(found, ea.stability(emap, table, by="group"))


def test_one_table_feeds_a_partition_its_own_rows(any_spark, tmp_path):
    snapshots().to_parquet(path := tmp_path / "rows.parquet")
    spec = {"target": "y", "entity": "customer_id", "time": "month", "features": ["driver"]}
    scoring = Scoring(source=path, start="2025-01-01")
    defs = build_entropy_definitions(
        "loans", source=path, spec=spec, root=tmp_path / "out", scoring=scoring, engine="spark"
    )
    assert shown(run(defs, "loans_fit"), "stability")["latest_period"] == "2025-08"
    told = shown(run(defs, "loans_score", partition_key="2025-03-01"), "scored")
    assert "max_missing_share" in told
    assert not {"missing_values", "unseen_values"} & set(told)  # Spark has not counted them
    scored = pd.read_parquet(tmp_path / "out" / "scored" / "2025-03-01.parquet")
    assert scored["month"].dt.month.tolist() == [3] * 500


def test_numbers_stored_as_text_are_typed_as_on_one_machine(any_spark):
    table = stepped(np.arange(2000) * 17 % 9001, 4000).assign(code=np.arange(2000) % 4)
    text = table.astype({"x": str, "code": str})
    text.loc[0, "x"] = "?"
    emap = ea.fit(any_spark.createDataFrame(pa.table(text)), target="y")
    assert [column.type for column in emap.columns] == ["number", "text"]
    assert emap.version == ea.fit(text, target="y").version
    text.loc[0, "x"] = "unknown"
    with pytest.raises(ea.EntropyAssetsError, match="holds numbers, except that 1 row"):
        ea.fit(any_spark.createDataFrame(pa.table(text)), target="y")


def test_a_sessions_zone_is_not_taken_for_that_of_a_fit_with_none(any_spark):
    hours = pd.date_range("2026-01-01", periods=400, freq="h", unit="us")
    emap = ea.fit(table := stepped(hours, hours[200]), target="y")
    before = any_spark.conf.get("spark.sql.session.timeZone")
    any_spark.conf.set("spark.sql.session.timeZone", "America/Lima")
    try:
        with pytest.raises(ea.EntropyAssetsError, match="no zone, and now has America/Lima"):
            ea.encode(emap, any_spark.createDataFrame(table))
    finally:
        any_spark.conf.set("spark.sql.session.timeZone", before)


@pytest.mark.parametrize("steering", [{}, {"weight": "w", "frequency": "n"}], ids=["plain", "both"])
def test_a_continuous_target_gives_the_same_map_and_means(any_spark, steering):
    table = losses(3000).assign(w=lambda own: own["id"] % 7 / 3, n=lambda own: own["id"] % 3)
    table.loc[:2, "loss"] = [np.nan, 1e12, np.nan]
    options = LOSSES | steering | {"features": ["x", "kind", "zip"], "monotonic": "auto"}
    emap, train = ea.fit_encode(table, **options)
    frame = any_spark.createDataFrame(pa.table(table)).repartition(3)
    found, encoded = ea.fit_encode(frame, **options)
    assert found.to_frame().equals(emap.to_frame())
    assert found == emap
    encoded = encoded.toArrow().to_pandas().sort_values("id", ignore_index=True)
    assert encoded[emap.feature_names].equals(train[emap.feature_names])
    pd.testing.assert_frame_equal(
        ea.drift(emap, frame, by="group"), ea.drift(emap, table, by="group")
    )
