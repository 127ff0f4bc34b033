"""Surveys all the columns of a Spark table together, in a fixed number of passes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from entropy_assets.columns.reader import Columns
from entropy_assets.engines.spark.order import Order, order_statistics
from entropy_assets.engines.spark.table import SparkTable, collected
from entropy_assets.errors import DataError
from entropy_assets.fitting import intervals, summaries
from entropy_assets.fitting.layout import asked_kind, special_codes, wants_levels
from entropy_assets.fitting.summaries import Frequencies, Gaps, LevelCounts, Spread
from entropy_assets.model.slots import Slots, ValueType
from entropy_assets.model.spec import ColumnSpec, Spec
from entropy_assets.spelling import levels
from entropy_assets.tables.table import ArrowTable, contiguous

_NO_FREQUENCIES = np.zeros((2, 0), np.int64)


@dataclass
class SparkSurvey:
    type: ValueType
    order: Order | None = None
    found: dict[bool, LevelCounts] = field(default_factory=dict)
    described: Spread = field(default_factory=lambda: Spread(np.zeros(0), _NO_FREQUENCIES))

    def observed(self) -> bool:
        return self.order is not None

    def gaps(self, resolution: int) -> Gaps | None:
        order = self.order
        if order is None or not len(finite := order.values[np.isfinite(order.values)]):
            return None
        distinct = order.distinct - np.count_nonzero(np.isinf(order.values))
        every = distinct <= resolution
        at = (
            np.arange(len(order.values))
            if every
            else np.searchsorted(
                order.through, summaries.marked_ranks(order.rows, resolution), "right"
            )
        )
        if not every:  # an infinity counts as the finite end beside it
            at = at.clip(*np.flatnonzero(np.isfinite(order.values))[[0, -1]])
        ranks, first = np.unique(np.append(order.below[at], order.through[at]), return_index=True)
        low, high = (
            np.append(order.previous[at], order.values[at])[first],
            np.append(order.values[at], order.next[at])[first],
        )
        real = (ranks > 0) & (ranks < order.rows) & np.isfinite(low) & np.isfinite(high)
        alone = (order.through - order.below == 1).all() and not (finite % 1).any()
        serial = bool(alone) and summaries.is_serial(
            order.rows, order.rows, float(finite[0]), float(finite[-1])
        )
        return Gaps(
            order.rows, int(distinct), order.infinite, serial, low[real], high[real], ranks[real]
        )

    def levels(self, *, every_row: bool = False) -> LevelCounts:
        return self.found[every_row]

    def spread(self) -> Spread:
        return self.described


class SparkSurveyor:
    def __init__(
        self,
        table: SparkTable,
        counted: Any,
        spec: Spec,
        features: Sequence[str],
        *,
        describe: bool,
    ) -> None:
        self.rows = table.rows
        options = {name: spec.for_column(name) for name in features}
        self._surveys = {name: SparkSurvey(table.value_type(name)) for name in features}
        numeric = [
            n
            for n in features
            if table.value_type(n) in ("number", "datetime") and not wants_levels(options[n])
        ]
        resolution = {name: intervals.resolution(options[name]) for name in numeric}
        orders = order_statistics(
            table,
            counted,
            {name: ordinary(table, name, options[name]) for name in numeric},
            lambda name, rows: summaries.marked_ranks(rows, resolution[name]),
            lambda name: resolution[name] + 2,  # and two infinities
        )
        for name, order in orders.items():
            self._surveys[name].order = in_stored_width(table, name, order)
        with_levels = [
            name for name in features if name not in orders or orders[name].distinct <= 2
        ]
        for name, found in count_levels(
            table, counted, spec, {n: options[n] for n in with_levels}
        ).items():
            _refuse_numbers_in_text(name, found, options[name], spec)
            self._surveys[name].found[False] = found
        if describe:
            for name, found in count_levels(
                table, table.frame, spec, dict.fromkeys(with_levels, ColumnSpec())
            ).items():
                self._surveys[name].found[True] = found
            self._describe_numbers(table, numeric)

    def survey(self, name: str, options: ColumnSpec) -> SparkSurvey:
        return self._surveys[name]

    def _describe_numbers(self, table: SparkTable, names: list[str]) -> None:
        plain = {name: ordinary(table, name, ColumnSpec()) for name in names}
        orders = order_statistics(
            table, table.frame, plain, lambda name, rows: summaries.quartile_ranks(rows)
        )
        if orders:
            totals = table.sql(
                "spark/levels", columns=[f"cast({plain[name]} as string)" for name in orders]
            )
            for (name, order), frequencies in zip(
                orders.items(), _frequencies(totals, len(orders)), strict=True
            ):
                quartiles = in_stored_width(table, name, order).at(
                    summaries.quartile_ranks(order.rows)
                )
                self._surveys[name].described = Spread(quartiles, frequencies)


def ordinary(table: SparkTable, name: str, options: ColumnSpec) -> str:
    """The cleaned column, null also where it holds a special code or a number that means missing."""
    slots = Slots(name, table.value_type(name), special=special_codes(name, options))
    value = (
        table.cleaned(slots)
        if slots.type in ("number", "datetime")
        else f"cast({table.raw(name)} as string)"
    )
    if not slots.special and (
        slots.type == "text"
        or not any(marker[:1].isdigit() or marker[1:2].isdigit() for marker in table.markers)
    ):
        return value
    kept = table.located(
        slots,
        [*["false"] * len(slots.special), "true", "true" if slots.type == "text" else "false"],
    )
    return f"if({kept}, {value}, null)"


def in_stored_width(table: SparkTable, name: str, order: Order) -> Order:
    if table.stored(name) != "float":
        return order
    return replace(
        order,
        **{key: getattr(order, key).astype(np.float32) for key in ("values", "previous", "next")},
    )


def count_levels(
    table: SparkTable,
    frame: Any,
    spec: Spec,
    options: Mapping[str, ColumnSpec],
    *,
    is_target: bool = False,
) -> dict[str, LevelCounts]:
    """Levels too rare to list stay on the cluster; only how many there are comes back."""
    if not options:
        return {}
    columns = [f"cast({ordinary(table, name, own)} as string)" for name, own in options.items()]
    totals = table.sql("spark/levels", frame, columns=columns).persist()
    try:
        frequencies = _frequencies(totals, len(options))
        least = [summaries.least_rows_listed(each) for each in frequencies]
        listed = collected(totals.where(f"row_count >= array({', '.join(map(str, least))})[col]"))
    finally:
        totals.unpersist()
    found = {}
    for col, name in enumerate(options):
        own, value_type = listed.filter(pc.field("col") == col), table.value_type(name)
        texts = contiguous(own["level"])
        if value_type in ("number", "datetime"):
            texts = texts.cast(pa.int64() if table.is_whole(name) else pa.float64())
            texts = texts.cast(pa.float32()) if table.stored(name) == "float" else texts
        names = levels.spelled(texts, value_type)
        unlisted = frequencies[col][:, frequencies[col][0] < least[col]]
        marked = levels.is_marker(names, spec.missing_values or ()).to_numpy(zero_copy_only=False)
        raw = LevelCounts(value_type, names, own["row_count"].to_numpy(), unlisted=unlisted)
        found[name] = summaries.tidied(raw, marked, is_target=is_target)
    return found


def _frequencies(totals: Any, columns: int) -> list[Frequencies]:
    found = collected(totals.groupBy("col", "row_count").count()).sort_by("row_count").to_pandas()
    return [
        found[found["col"] == col][["row_count", "count"]].to_numpy(np.int64).T
        for col in range(columns)
    ]


def _refuse_numbers_in_text(name: str, found: LevelCounts, options: ColumnSpec, spec: Spec) -> None:
    """Where this machine would parse the text, Spark must not quietly group it as levels."""
    if found.type != "text" or not len(found.levels) or wants_levels(options):
        return
    sample = Columns(ArrowTable(pa.table({name: found.levels})), spec)
    if sample.infer(name, special_codes(name, options), asked_kind(options)).type != "text":
        raise DataError(
            f"Column {name!r} holds numbers or dates as text. For Spark, cast it, or give it kind=categorical."
        )
