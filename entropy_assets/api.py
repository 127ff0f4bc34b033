"""The functions that users call. Each composes steps and holds no rule of its own."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from entropy_assets import checks
from entropy_assets.checks import CheckReport, check_map
from entropy_assets.engines.local.rank import rank_by_neighbours
from entropy_assets.engines.local.training import LocalTraining
from entropy_assets.errors import DataError, OptionError, suggestion
from entropy_assets.export.dialects import dialect_named
from entropy_assets.export.select import export_sql
from entropy_assets.files import Location, as_path, is_location, reaching, replacing, write_text
from entropy_assets.fitting.encode import Encoding
from entropy_assets.fitting.fit import Training
from entropy_assets.fitting.target import ContinuousTarget
from entropy_assets.measure.diff import diff_maps
from entropy_assets.measure.drift import Drift, measure_drift
from entropy_assets.measure.intervals import summarise
from entropy_assets.measure.rank import rank_map
from entropy_assets.model.entropy_map import EntropyMap
from entropy_assets.model.limits import DriftLimits
from entropy_assets.model.spec import Reading, Spec
from entropy_assets.report import Chart, chart_of, render_report
from entropy_assets.rows import Engine, open_rows
from entropy_assets.store import MapStore
from entropy_assets.tables.opening import find_files
from entropy_assets.tables.writing import output_path, refuse_overwriting

ESTIMATORS = ("groups", "neighbours")


def profile(
    data: Any, spec: Spec | None = None, *, engine: Engine = "local", **options: Any
) -> pd.DataFrame:
    """A row per feature: type, kind, missing and distinct counts, entropy, and quartiles or top levels."""
    return _training(data, spec, engine, options).profile(describe=True).frame


def fit(
    data: Any, spec: Spec | None = None, *, engine: Engine = "local", **options: Any
) -> EntropyMap:
    """Group every feature against the class `target`. Options are those of `Spec`, and override `spec`."""
    return _training(data, spec, engine, options).fit(with_folds=False).emap


def fit_encode(
    data: Any,
    spec: Spec | None = None,
    *,
    out: Location | None = None,
    engine: Engine = "local",
    **options: Any,
) -> tuple[EntropyMap, Any]:
    """The map, and the training table encoded out of fold, so that no row sees its own label.

    With `out` the table is streamed to that file, and an `EncodeReport` takes its place.
    """
    training = _training(data, spec, engine, options)
    path = output_path(out, training.table) if out else None
    fitted = training.fit(with_folds=True)
    return fitted.emap, _deliver(
        training.encoder(fitted.emap, fitted.emap.plan_for(fitted.fold_maps)), data, path
    )


def encode(
    emap: EntropyMap | Location,
    data: Any,
    *,
    out: Location | None = None,
    engine: Engine = "local",
    **reading: Any,
) -> Any:
    """Encode new rows with the full map; they need no target. `reading` says how to read this data.

    A frame comes back as the kind that went in, and a path as pandas. With `out` the rows are streamed to
    that Parquet or CSV file, and an `EncodeReport` comes back.
    """
    emap = as_map(emap)
    rows = open_rows(data, emap.spec.for_new_data(**reading), engine, emap)
    return _deliver(rows.encoder(emap), data, output_path(out, rows.table) if out else None)


def check(
    emap: EntropyMap | Location,
    table: Any = None,
    *,
    rows: int | None = None,
    engine: Engine = "local",
) -> CheckReport:
    """Validate a map, and an encoded table or file, with Great Expectations.

    `rows` is the number of rows that the table should have; by default, what encoding recorded in it.
    """
    emap = as_map(emap)
    report = check_map(emap)
    return (
        report if table is None else report + open_rows(table, Reading(), engine).check(emap, rows)
    )


def rank(
    data: Any,
    spec: Spec | None = None,
    *,
    estimator: str = "groups",
    engine: Engine = "local",
    **options: Any,
) -> pd.DataFrame:
    """A row per feature, the most informative first.

    `estimator="groups"` measures the fitted groups. `"neighbours"` estimates mutual information from the raw
    values, and also takes a continuous target.
    """
    if estimator not in ESTIMATORS:
        raise OptionError(f"Unknown estimator {estimator!r}. {suggestion(estimator, ESTIMATORS)}")
    training = _training(data, spec, engine, options)
    if estimator == "neighbours":
        if not isinstance(training, LocalTraining):
            raise OptionError(
                "The neighbours estimator needs the rows on this machine. Rank a sample, or by groups."
            )
        return rank_by_neighbours(training)
    # Rows on a cluster have no position, so without keys there is no gain out of fold.
    with_folds = isinstance(training, LocalTraining) or bool(training.spec.keys)
    try:
        fitted = training.fit(with_folds=with_folds, ranked=True)
    except ContinuousTarget as error:
        raise DataError(
            f"{error} To rank against it as it is, set estimator to neighbours."
        ) from None
    return rank_map(fitted.emap, fitted)


def drift(
    emap: EntropyMap | Location,
    data: Any,
    *,
    by: str = "column",
    engine: Engine = "local",
    **reading: Any,
) -> pd.DataFrame:
    """How new rows differ from those of the fit: a row per column or, with `by="group"`, per group.

    Where the rows have the target, it adds the change in entropy and the information gain kept.
    """
    if by not in ("column", "group"):
        raise OptionError(f"by cannot be {by!r}. Choose column or group.")
    measured = measured_drift(as_map(emap), data, reading, engine)
    return measured.columns if by == "column" else measured.groups


def to_sql(
    emap: EntropyMap | Location,
    table: str,
    dialect: str = "duckdb",
    *,
    carry: Sequence[str] | None = None,
) -> str:
    """One SELECT that encodes `table` where it lives: in duckdb, postgres, sqlite or spark.

    `table` is a name, which may be qualified with dots, or a dbt `{{ ref('…') }}`. `carry` are the columns to
    pass through; by default the keys.
    """
    emap = as_map(emap)
    carried = emap.spec.keys if carry is None else [carry] if isinstance(carry, str) else carry
    return export_sql(emap, table, dialect_named(dialect), carried)


def check_drift(drift: pd.DataFrame, **limits: Any) -> CheckReport:
    """Validate the result of `drift` with Great Expectations. `limits` are those of `DriftLimits`."""
    return checks.check_drift(drift, DriftLimits(**limits))


def diff(old: EntropyMap | Location, new: EntropyMap | Location) -> pd.DataFrame:
    """A row for each option, cut, level and entropy that differs between two maps."""
    return diff_maps(as_map(old), as_map(new))


def plot(emap: EntropyMap | Location, column: str) -> Chart:
    """The sizes, class mixes and entropies of a column's groups. It shows itself in a notebook."""
    emap = as_map(emap)
    return chart_of(emap, summarise(emap, [emap.column(column)])[0])


def write_report(
    emap: EntropyMap | Location,
    path: Location,
    *,
    encoded: Any = None,
    batch: Any = None,
    **reading: Any,
) -> None:
    """Write one offline HTML page for a validator. It also checks an `encoded` table, and a `batch` for drift."""
    emap = as_map(emap)
    for data in filter(is_location, (encoded, batch)):
        refuse_overwriting(as_path(path), find_files(data)[0])
    measured = None if batch is None else measured_drift(emap, batch, reading)
    results = check(emap, encoded)
    if measured:
        results += check_drift(measured.columns)
    write_text(path, render_report(emap, rank_map(emap), results, measured))


def measured_drift(
    emap: EntropyMap, data: Any, reading: dict[str, Any], engine: Engine = "local"
) -> Drift:
    return measure_drift(
        emap, open_rows(data, emap.spec.for_new_data(**reading), engine, emap).batch(emap)
    )


def as_map(emap: EntropyMap | Location) -> EntropyMap:
    """A map as it is, a map file loaded, or the current map of a store."""
    if isinstance(emap, EntropyMap):
        return emap
    if not is_location(emap):
        raise OptionError(
            f"The first argument must be an EntropyMap or its path, not a {type(emap).__name__}."
        )
    path = as_path(emap)
    with reaching(path, "read"):
        return MapStore(path).current() if path.is_dir() else EntropyMap.load(path)


def _training(data: Any, spec: Spec | None, engine: Engine, options: dict[str, Any]) -> Training:
    if not isinstance(spec, Spec | None):
        remedy = "Name the target as target=…, or pass ea.Spec.load(path)."
        raise OptionError(f"The second argument must be a Spec, not {spec!r}. {remedy}")
    spec = spec.updated(**options) if spec else Spec(**options)
    return open_rows(data, spec, engine).training(spec)


def _deliver(encoder: Encoding, data: Any, path: Path | None) -> Any:
    if path is None:
        return encoder.result(data)
    with replacing(path) as draft:
        encoder.write(draft)
    encoder.report.path = path
    return encoder.report
