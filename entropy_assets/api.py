"""The functions that users call. Each composes steps and holds no rule of its own."""

from typing import Any

import numpy as np
import pandas as pd

from entropy_assets import checks
from entropy_assets.checks import CheckReport, check_map, check_table
from entropy_assets.errors import DataError, OptionError, suggestion
from entropy_assets.files import Location, as_path, is_location, reaching, replacing, write_text
from entropy_assets.model.entropy_map import EntropyMap
from entropy_assets.model.limits import DriftLimits
from entropy_assets.model.plan import Lookup
from entropy_assets.model.spec import Spec
from entropy_assets.report import Chart, chart_of, render_report
from entropy_assets.report.summary import summarise
from entropy_assets.sources import frames
from entropy_assets.sources.columns import Columns
from entropy_assets.sources.opening import find_files, open_table
from entropy_assets.sources.table import STAMP
from entropy_assets.sources.writing import output_path, refuse_overwriting
from entropy_assets.steps.diff import diff_maps
from entropy_assets.steps.drift import Drift, local_batch, measure_drift
from entropy_assets.steps.encode import Encoder
from entropy_assets.steps.local import LocalTraining
from entropy_assets.steps.rank import rank_by_neighbours, rank_map
from entropy_assets.steps.target import ContinuousTarget
from entropy_assets.store import MapStore

ESTIMATORS = ("groups", "neighbours")


def profile(data: Any, spec: Spec | None = None, **options: Any) -> pd.DataFrame:
    """A row per feature: type, kind, missing and distinct counts, entropy, and quartiles or top levels."""
    return _training(data, spec, options).profile(describe=True).frame


def fit(data: Any, spec: Spec | None = None, **options: Any) -> EntropyMap:
    """Group every feature against the class `target`. Options are those of `Spec`, and override `spec`."""
    return _training(data, spec, options).fit(with_folds=False).emap


def fit_encode(
    data: Any, spec: Spec | None = None, *, out: Location | None = None, **options: Any
) -> tuple[EntropyMap, Any]:
    """The map, and the training table encoded out of fold, so that no row sees its own label.

    With `out` the table is streamed to that file, and an `EncodeReport` takes its place.
    """
    training = _training(data, spec, options)
    path = out and output_path(out, training.columns.table)
    fitted = training.fit(with_folds=True)
    plan = fitted.emap.plan_for(fitted.fold_maps)
    return fitted.emap, _deliver(fitted.emap, plan, training.columns, training.folds, data, path)


def encode(emap: EntropyMap | Location, data: Any, *, out: Location | None = None, **reading: Any) -> Any:
    """Encode new rows with the full map; they need no target. `reading` says how to read this data.

    A frame comes back as the kind that went in, and a path as pandas. With `out` the rows are streamed to
    that Parquet or CSV file, and an `EncodeReport` comes back.
    """
    emap = as_map(emap)
    how = emap.spec.for_new_data(**reading)
    table = open_table(data, how)
    return _deliver(emap, emap.plan, Columns(table, how), None, data, out and output_path(out, table))


def check(emap: EntropyMap | Location, table: Any = None, *, rows: int | None = None) -> CheckReport:
    """Validate a map, and an encoded table or file, with Great Expectations.

    `rows` is the number of rows that the table should have; by default, what encoding recorded in it.
    """
    emap = as_map(emap)
    report = check_map(emap)
    return report if table is None else report + check_table(emap, open_table(table), rows)


def rank(data: Any, spec: Spec | None = None, *, estimator: str = "groups", **options: Any) -> pd.DataFrame:
    """A row per feature, the most informative first.

    `estimator="groups"` measures the fitted groups. `"neighbours"` estimates mutual information from the raw
    values, and also takes a continuous target.
    """
    if estimator not in ESTIMATORS:
        raise OptionError(f"Unknown estimator {estimator!r}. {suggestion(estimator, ESTIMATORS)}")
    training = _training(data, spec, options)
    try:
        if estimator == "neighbours":
            return rank_by_neighbours(training, continuous_target=False)
        fitted = training.fit(with_folds=True, ranked=True)
    except ContinuousTarget as error:
        if training.columns.infer(training.spec.target or "").type == "text":
            raise
        if estimator == "groups":
            raise DataError(f"{error} To rank against it as it is, set estimator to neighbours.") from None
        return rank_by_neighbours(training, continuous_target=True)
    return rank_map(fitted.emap, fitted)


def drift(emap: EntropyMap | Location, data: Any, *, by: str = "column", **reading: Any) -> pd.DataFrame:
    """How new rows differ from those of the fit: a row per column or, with `by="group"`, per group.

    Where the rows have the target, it adds the change in entropy and the information gain kept.
    """
    if by not in ("column", "group"):
        raise OptionError(f"by cannot be {by!r}. Choose column or group.")
    measured = measured_drift(as_map(emap), data, reading)
    return measured.columns if by == "column" else measured.groups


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
    emap: EntropyMap | Location, path: Location, *, encoded: Any = None, batch: Any = None, **reading: Any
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


def measured_drift(emap: EntropyMap, data: Any, reading: dict[str, Any]) -> Drift:
    how = emap.spec.for_new_data(**reading)
    return measure_drift(emap, local_batch(emap, Columns(open_table(data, how), how)))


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


def _training(data: Any, spec: Spec | None, options: dict[str, Any]) -> LocalTraining:
    if not isinstance(spec, Spec | None):
        raise OptionError(f"The second argument must be a Spec, not {spec!r}. Name the target as target=….")
    spec = spec.updated(**options) if spec else Spec(**options)
    return LocalTraining(open_table(data, spec), spec)


def _deliver(
    emap: EntropyMap, plan: list[Lookup], columns: Columns, folds: np.ndarray | None, data: Any, path: Any
) -> Any:
    encoder = Encoder(emap, plan, columns, folds)
    if path:
        with replacing(path) as draft:
            encoder.write(draft)
        encoder.report.path = path
        return encoder.report
    encoded = encoder.whole()
    if not isinstance(data, pd.DataFrame) and not is_location(data):
        return frames.like(data, encoded, encoder.report.file_metadata())
    frame = frames.to_pandas(columns.table, encoder.carried, encoded)
    frame.attrs[STAMP] = encoder.report.stamp()
    return frame
