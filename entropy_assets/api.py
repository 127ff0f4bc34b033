"""The functions that users call. Each hands its work to `core`, and holds no rule of its own."""

import inspect
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from entropy_assets import checks, core, settings
from entropy_assets.checks import CheckReport, check_map
from entropy_assets.contract import Encoding, Rows
from entropy_assets.core import Engine
from entropy_assets.drafts import write_text
from entropy_assets.errors import OptionError
from entropy_assets.export import dialect_named, export_sql
from entropy_assets.files import (
    Location,
    as_path,
    find_files,
    is_location,
    reaching,
    refuse_overwriting,
)
from entropy_assets.measure import diff_maps
from entropy_assets.model import DriftLimits, EntropyMap, Options, Reading, Spec, read_document
from entropy_assets.report import Chart, charts_of, described, render_report
from entropy_assets.scorecard import DEFAULT_REASONS, Scorecard, is_card
from entropy_assets.store import MapStore
from entropy_assets.tables import output_path

_SHARED_ARGUMENTS = {
    "data": "A pandas, Arrow, Polars or Spark table, a DuckDB relation, or a path or glob.",
    "spec": "A `Spec`. Options given as keywords override it.",
    "emap": "An `EntropyMap`, the path of one, or a store's folder for its current map.",
    "out": "A .parquet, .csv or .csv.gz file to stream to; an `EncodeReport` then comes back.",
    "engine": '"local", or "spark" to have Spark touch the rows. A Spark DataFrame stays there.',
}


def _public[Function: Callable[..., Any]](
    options: type[Options] | None = None,
) -> Callable[[Function], Function]:
    """Fills in the arguments that several functions share, and lists `options` from their model.

    The function also names the setting if memory runs out.
    """

    def document(function: Function) -> Function:
        shared = {name: f"{name}: {text}" for name, text in _SHARED_ARGUMENTS.items()}
        listed = f"\n\nOptions, as keywords:\n{options.documented()}" if options else ""
        function.__doc__ = inspect.cleandoc(function.__doc__ or "").format(**shared) + listed
        return settings.within_memory()(function)

    return document


@_public(Spec)
def profile(
    data: Any, spec: Spec | None = None, *, engine: Engine = "local", **options: Any
) -> pd.DataFrame:
    """A row per feature: type, kind, missing, distinct, entropy, and quartiles or top levels.

    Args:
        {data}
        {spec}
        {engine}
    """
    rows, spec = _opened(data, spec, engine, options)
    return core.profile(core.prepare(rows, spec, with_folds=False, needs_target=False)).frame


@_public(Spec)
def fit(
    data: Any, spec: Spec | None = None, *, engine: Engine = "local", **options: Any
) -> EntropyMap:
    """Group every feature against the `target`, and return the map.

    Args:
        {data}
        {spec}
        {engine}
    """
    training = core.prepare(*_opened(data, spec, engine, options), with_folds=False)
    return core.fit(training).emap


@_public(Spec)
def fit_encode(
    data: Any,
    spec: Spec | None = None,
    *,
    out: Location | None = None,
    engine: Engine = "local",
    **options: Any,
) -> tuple[EntropyMap, Any]:
    """The map, and the training table encoded out of fold, so that no row sees its own label.

    Args:
        {data}
        {spec}
        {out}
        {engine}
    """
    training = core.prepare(*_opened(data, spec, engine, options), with_folds=True)
    if out:
        output_path(out, training.rows.table)  # a wrong name need not wait for the fit
    fitted = core.fit(training)
    return fitted.emap, core.training_batch(training, fitted).encode(out)


@_public(Spec)
def fit_scorecard(
    data: Any,
    spec: Spec | EntropyMap | None = None,
    *,
    points: float | None = None,
    odds: float | None = None,
    pdo: float | None = None,
    engine: Engine = "local",
    **options: Any,
) -> Scorecard:
    """Fit a map, and a penalised logistic regression whose points sit on its groups.

    By default it aims at accuracy; with preset="scorecard", at a table that a committee can sign.

    Args:
        {data}
        spec: A `Spec`, which keywords override; or an `EntropyMap`, whose groups are kept.
        points: The score at `odds`; by default 600. A higher score is safer.
        odds: The good outcomes to one bad at that score; by default 50.
        pdo: The points that double the odds; by default 20.
        {engine}
    """
    if not isinstance(spec, EntropyMap):
        _refuse_other_than_spec(spec)
    scaling = {"points": points, "odds": odds, "pdo": pdo}
    given = {name: value for name, value in scaling.items() if value is not None}
    return core.fit_scorecard(data, spec, given, options, engine)


@_public(Reading)
def encode(
    emap: EntropyMap | Location,
    data: Any,
    *,
    out: Location | None = None,
    engine: Engine = "local",
    **reading: Any,
) -> Any:
    """Encode new rows with the full map. They need no target, and are read as the fit's were.

    A frame comes back as the kind that went in, and a path as pandas.

    Args:
        {emap}
        {data}
        {out}
        {engine}
    """
    return core.open_batch(as_map(emap), data, engine, **reading).encode(out)


@_public()
def check(
    emap: EntropyMap | Location,
    table: Any = None,
    *,
    rows: int | None = None,
    engine: Engine = "local",
) -> CheckReport:
    """Validate a map, and an encoded table, with Great Expectations.

    Args:
        {emap}
        table: An encoded table or file.
        rows: How many rows it should have; by default, what encoding recorded in it.
        {engine}
    """
    emap = as_map(emap)
    report = check_map(emap)
    return report if table is None else report + core.check_encoded(emap, table, engine, rows)


@_public(Spec)
def rank(
    data: Any,
    spec: Spec | None = None,
    *,
    estimator: str = "groups",
    engine: Engine = "local",
    **options: Any,
) -> pd.DataFrame:
    """A row per feature, the most informative first.

    Args:
        {data}
        {spec}
        estimator: "groups" measures the fitted groups. "neighbours" estimates mutual information
            from the raw values.
        {engine}
    """
    return core.rank(*_opened(data, spec, engine, options), estimator)


@_public(Reading)
def drift(
    emap: EntropyMap | Location,
    data: Any,
    *,
    by: str = "column",
    engine: Engine = "local",
    **reading: Any,
) -> pd.DataFrame:
    """How new rows differ from the fit's. With the target, also how much of the gain they keep.

    Args:
        {emap}
        {data}
        by: "column" or "group": what a row of the result stands for.
        {engine}
    """
    _refuse_unknown_level(by)
    measured = core.open_batch(as_map(emap), data, engine, **reading).drift()
    return measured.columns if by == "column" else measured.groups


@_public(Reading)
def stability(
    emap: EntropyMap | Location,
    data: Any,
    *,
    every: str = "month",
    by: str = "column",
    time: str | None = None,
    as_of: Any = None,
    engine: Engine = "local",
    **reading: Any,
) -> pd.DataFrame:
    """A row per column and period: its rows, PSI and, with labels, information value and gain kept.

    Args:
        {emap}
        {data}
        every: "day", "week", "month", "quarter" or "year".
        by: "column", or "group" for each group's part, share, rate or mean, and change of order.
        time: The column of times, if it is not the map's.
        as_of: The date of the table; by default its latest time, or the fit's date if that is
            later. Labels within the map's label_delay of it are left out.
        {engine}
    """
    _refuse_unknown_level(by)
    emap = as_map(emap)
    batch = core.open_batch(emap, data, engine, **reading)
    measured = batch.stability(every, time, as_of and emap.spec.updated(as_of=as_of))
    return measured.by_column() if by == "column" else measured.by_group()


@_public()
def to_sql(
    emap: EntropyMap | Scorecard | Location,
    table: str,
    dialect: str = "duckdb",
    *,
    carry: Sequence[str] | None = None,
    reasons: int = DEFAULT_REASONS,
) -> str:
    """One SELECT that encodes a table where it lives or, given a scorecard, scores it.

    Args:
        {emap}
        table: A name, which may be qualified with dots, or a dbt `{{{{ ref('…') }}}}`.
        dialect: "duckdb", "postgres", "sqlite" or "spark".
        carry: The columns to pass through; by default the keys, entity, time and carry.
        reasons: How many a scorecard gives for each row.
    """
    emap, card = _map_and_card(emap)
    carried = (
        emap.spec.identifying if carry is None else [carry] if isinstance(carry, str) else carry
    )
    encoding = (
        card.encoding(list(carried), reasons)
        if card
        else Encoding(emap.version, emap.lookups, carried, emap.constants)
    )
    return export_sql(encoding, table, dialect_named(dialect))


@_public(DriftLimits)
def check_drift(drift: pd.DataFrame, **limits: Any) -> CheckReport:
    """Validate a batch's drift with Great Expectations.

    Args:
        drift: The result of `drift`, by column.
    """
    return checks.check_drift(drift, DriftLimits(**limits))


def diff(old: EntropyMap | Location, new: EntropyMap | Location) -> pd.DataFrame:
    """A row for each option, convention, cut, level and value that differs between two maps.

    Args:
        old: An `EntropyMap`, the path of one, or a store's folder for its current map.
        new: The same.
    """
    return diff_maps(as_map(old), as_map(new))


@_public()
def plot(emap: EntropyMap | Location, column: str) -> Chart:
    """The sizes of a column's groups, with their rates, mixes or means, for a notebook.

    Args:
        {emap}
        column: The name of a feature.
    """
    emap = as_map(emap)
    return charts_of(emap, [emap.column(column)])[0]


@_public(Reading)
def write_report(
    emap: EntropyMap | Scorecard | Location,
    path: Location,
    *,
    encoded: Any = None,
    batch: Any = None,
    every: str | None = None,
    **reading: Any,
) -> None:
    """Write one offline HTML page for a model validator, on a map or on a scorecard and its map.

    Args:
        {emap}
        path: The file to write.
        encoded: An encoded table or file, to check.
        batch: New rows, to measure drift on and, if they hold the map's time, stability. The
            options say how to read them.
        every: The period of that stability; by default days, months or years, to suit the span.
    """
    emap, card = _map_and_card(emap)
    for data in filter(is_location, (encoded, batch)):
        refuse_overwriting(as_path(path), find_files(data)[0])
    results, measured, over_time, tables = check_map(emap), None, None, {}
    on_batch = None
    if encoded is not None:
        rows = core.open_rows(encoded, Reading(), "local")
        results += checks.check_table(emap, rows)
        tables["Encoded table"] = described(rows.table)
    if batch is not None:
        opened = core.open_batch(emap, batch, **reading)
        measured, tables["Batch"] = opened.drift(), described(opened.rows.table)
        results += check_drift(measured.columns)
        if every or (emap.spec.time and emap.spec.time in opened.rows.table):
            over_time = opened.stability(every)
            results += checks.check_stability(over_time, DriftLimits())
        if card:
            on_batch = card.evaluation_of(opened, every)
            results += core.check_scores(card, on_batch, DriftLimits())
    page = render_report(
        emap,
        results,
        tables=tables,
        drift=measured,
        stability=over_time,
        card=card,
        on_batch=on_batch,
    )
    write_text(path, page)


@_public(Reading)
def rebuild(
    store: MapStore | Location,
    version: str,
    data: Any,
    *,
    engine: Engine = "local",
    **reading: Any,
) -> Path:
    """Write a version's training table again, from the rows that it was fitted on.

    Args:
        store: A `MapStore`, or its folder.
        version: One whose table was pruned or never stored. Other rows than its own are refused.
        {data}
        {engine}
    """
    kept = store if isinstance(store, MapStore) else MapStore(store)
    return core.rebuild(kept, version, data, engine, **reading)


def as_map(emap: EntropyMap | Scorecard | Location) -> EntropyMap:
    """A map as it is, a scorecard's, a file's, or the current map of a store."""
    return _map_and_card(emap)[0]


def as_card(path: Location) -> Scorecard:
    """A file's, or the current one of a store."""
    with reaching(location := as_path(path), "read"):
        return MapStore(location).model() if location.is_dir() else Scorecard.load(location)


def _map_and_card(given: EntropyMap | Scorecard | Location) -> tuple[EntropyMap, Scorecard | None]:
    if isinstance(given, EntropyMap):
        return given, None
    if isinstance(given, Scorecard):
        return given.emap, given
    if not is_location(given):
        raise OptionError(
            f"The first argument must be an EntropyMap or its path, not a {type(given).__name__}."
        )
    with reaching(path := as_path(given), "read"):
        if path.is_dir():
            return MapStore(path).current(), None
        document = read_document(path, "an entropy map")
    if is_card(document):
        return _map_and_card(Scorecard.from_document(document, path))
    return EntropyMap.from_document(document, path), None


def _refuse_unknown_level(by: str) -> None:
    if by not in ("column", "group"):
        raise OptionError(f"by cannot be {by!r}. Choose column or group.")


def _opened(
    data: Any, spec: Spec | None, engine: Engine, options: dict[str, Any]
) -> tuple[Rows, Spec]:
    _refuse_other_than_spec(spec)
    spec = spec.updated(**options) if spec else Spec(**options)
    return core.open_rows(data, spec, engine), spec


def _refuse_other_than_spec(spec: Any) -> None:
    if not isinstance(spec, Spec | None):
        raise OptionError(
            f"The second argument must be a Spec, not {spec!r}. "
            "Name the target as target=…, or pass ea.Spec.load(path)."
        )
