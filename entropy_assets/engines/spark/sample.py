"""Counts rows on the cluster. Only the counts come back."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from math import prod
from typing import Any

import numpy as np
import pyarrow as pa

from entropy_assets.contract import (
    ClassWeights,
    Drawn,
    Question,
    Repeats,
    Strata,
    Survey,
    Tally,
    View,
    heaviest_mass,
    refuse_bad_frequencies,
    refuse_bad_weights,
)
from entropy_assets.database import macros
from entropy_assets.engines.spark.survey import survey_columns
from entropy_assets.engines.spark.table import SparkTable, collected, extended, inside, ordinary
from entropy_assets.export import Locator, Spark, doubts, text_tables, values
from entropy_assets.model import Slots, strides_of
from entropy_assets.spelling import EXACT_IN_A_DOUBLE

_KNOWN = pa.schema({"grid": pa.int32(), "text": pa.string(), "slot": pa.int64()})


class SparkSample:
    """Its frame gives each row a `class_code`, a `weight`, a `frequency` and a `stratum`."""

    def __init__(self, table: SparkTable, strata: Strata, fold: str) -> None:
        self._table, self._shape, self._weight = table, strata.shape, strata.weight
        locator = Locator(table.dialect)
        own = {"class_code": "0", "weight": "1", "frequency": "1L"}
        self._continuous = strata.continuous
        none = strata.target.highest if strata.target else 1
        if strata.target:
            own["class_code"] = locator.locate(strata.target, [none, none, *range(none)])
        target = strata.target if strata.continuous else None
        numbers = {"weight": strata.weight, "frequency": strata.frequency, "target": target}
        for name, slots in numbers.items():
            if slots:
                own[name] = f"cast({ordinary(slots, locator)} as double)"
        frame = extended(
            inside(strata.within, table) if strata.within else table.frame, locator, own
        )
        if strata.weight:
            if may_lack := strata.has_spare_class:
                frame = frame.fillna(0, "weight")
            if may_lack and strata.target:
                coded = frame.selectExpr("*", f"if(weight > 0, class_code, {none}) as code")
                frame = coded.drop("class_code").withColumnRenamed("code", "class_code")
            usable = "weight >= 0 and weight < double('Infinity')"
            unusable, largest = _audit(frame, usable, "max(weight)")
            refuse_bad_weights(strata.weight.column, unusable, may_lack or largest)
        if strata.frequency:
            found = _audit(frame, "frequency >= 0 and frequency % 1 = 0", "sum(frequency)")
            refuse_bad_frequencies(strata.frequency.column, *found)
            frame = frame.where("frequency > 0")
            frame = frame.withColumn("frequency", frame["frequency"].cast("bigint"))
        if strata.is_filtered:
            frame = frame.where(f"class_code < {none} and weight > 0")
        if strata.deals_frequency:
            frame, fold = _dealt(frame, fold, self._shape[0])
        self._frame = frame.selectExpr("*", f"{fold} * {self._shape[1]} + class_code as stratum")

    def survey(self, questions: Sequence[Question]) -> list[Survey]:
        return survey_columns(self._table, self._frame, questions)

    def tally(self, grids: Sequence[Sequence[View]]) -> Iterator[Tally]:
        strata = prod(self._shape)
        positions: dict[View, str] = {}
        codes, texts, numbers = [], {}, {}
        for number, grid in enumerate(grids):
            is_whole_column = len(grid) == 1 and grid[0].remap is None
            if is_whole_column and not grid[0].slots.is_numeric:
                texts[number] = grid[0].slots
            elif is_whole_column and _has_plain_intervals(grid[0].slots):
                numbers[number] = grid[0].slots
            else:
                names = [positions.setdefault(view, f"p{len(positions)}") for view in grid]
                strides = strides_of([view.size for view in grid])
                cell = " + ".join(map("{}L * {}".format, strides, names, strict=True))
                codes.append(f"{number << 40}L + ({cell}) * {strata} + stratum")
        counted = self._table.sql(
            "spark/count",
            self._with_positions(self._with_numbers(self._weighed[0], numbers), positions),
            codes=codes,
            strata=strata,
            weighted=self._weight is not None,
            sums=self._sums,
            **self._to_search(numbers),
            **self._to_join(texts),
        )
        grid_of, cell, *found = (own.to_numpy() for own in collected(counted).sort_by("grid"))
        for number, grid in enumerate(grids):
            own = slice(*np.searchsorted(grid_of, [number, number + 1]))
            totals = np.zeros((len(found), prod(view.size for view in grid) * strata), np.int64)
            totals[:, cell[own]] = [each[own] for each in found]
            rows, mass, *sums = totals.reshape(len(found), -1, *self._shape)
            yield Tally(rows, mass, sums)

    def overlaps(self, halves: Sequence[View]) -> np.ndarray:
        names = {view: f"p{at}" for at, view in enumerate(halves)}
        frame = self._with_positions(self._frame, names)
        found = collected(self._table.sql("spark/overlaps", frame, halves=list(names.values())))
        overlaps = np.zeros((self._shape[1], len(halves), len(halves)), np.int64)
        *where, rows = (column.to_numpy() for column in found.columns)
        overlaps[tuple(where)] = rows
        return overlaps

    def draw(self, views: Sequence[View], chances: np.ndarray | None) -> Drawn:
        frame = self._weighed[0]
        if chances is not None:
            listed = ", ".join(f"{own!r}D" for own in chances.tolist())
            frame = frame.where(f"rand(0) < array({listed})[class_code] * frequency")
        names = {view: f"p{at}" for at, view in enumerate(views)}
        narrow = (
            f"cast({name} as {'smallint' if view.size < 2**15 else 'int'})"
            for view, name in names.items()
        )
        located = self._with_positions(frame, names)
        found = collected(located.selectExpr(*narrow, "stratum", "mass", "frequency"))
        *positions, stratum, mass, times = (column.to_numpy() for column in found.columns)
        return Drawn(positions, stratum, mass, times)

    def repeats(
        self, columns: Sequence[Slots], shares: np.ndarray | None = None, apart: View | None = None
    ) -> Repeats:
        counted = self._table.sql(
            "spark/repeats",
            self._with_positions(self._frame, {apart: "part"}) if apart else self._frame,
            cells=[self._table.dialect.column(slots.column) for slots in columns],
            part="part" if apart else "0",
            shares=[] if shares is None else shares.tolist(),
        )
        found = collected(counted)
        code, size, times = (column.to_numpy() for column in found)
        own, classes = code >= 0, self._shape[1]
        by_class = (
            np.bincount(code[own], each[own], classes).astype(np.int64)
            for each in (size * times, times, times * (size > 1))
        )
        return Repeats(np.array([size[~own], times[~own]]), *by_class)

    @cached_property
    def class_weights(self) -> ClassWeights:
        frame, heaviest, ticks = self._weighed
        summed = frame.groupBy("stratum").sum("mass", "square", *self._sums)
        stratum, *found = collected(summed).columns
        totals = np.zeros((len(found), prod(self._shape)), np.int64)
        totals[:, stratum.to_numpy()] = [each.to_numpy() for each in found]
        mass, squares, *sums = totals.reshape(-1, *self._shape)
        return ClassWeights(mass, squares, heaviest, sums, ticks)

    @property
    def _sums(self) -> list[str]:
        return ["amount", "amount_square"] if self._continuous else []

    @cached_property
    def _weighed(self) -> tuple[Any, int, int]:
        """The frame with each row's `mass`, `square` and sums; and `heaviest` and `ticks`."""
        parts, frame = macros("scan/parts"), self._frame
        own, heaviest, ticks = {"mass": "1L", "square": "1L"}, 1, 1
        if self._weight:
            rows, largest = frame.selectExpr("sum(frequency)", "max(weight)").first()
            heaviest, share = heaviest_mass(rows), f"(weight / {largest or 1.0!r}D)"
            own["mass"] = parts.mass_of(share, heaviest)
            own["square"] = parts.mass_of(f"{share} * {share}", heaviest)
        elif self._continuous:
            ticks = heaviest_mass(frame.selectExpr("coalesce(sum(frequency), 0)").first()[0])
        if self._continuous:
            distance = parts.distance_of("target", self._continuous)
            mass = own["mass"] if self._weight else f"{ticks}L"
            for name, share in zip(self._sums, (distance, f"{distance} * {distance}"), strict=True):
                own[name] = parts.ticks_of(share, mass)
        counted = (f"{each} * frequency as {name}" for name, each in own.items())
        return frame.selectExpr("*", *counted), heaviest, ticks

    def _with_positions(self, frame: Any, names: Mapping[View, str]) -> Any:
        locator = Locator(self._table.dialect)
        positions = {name: locator.locate(view.slots, view.results) for view, name in names.items()}
        if not positions:
            return frame
        positions["stratum"] = locator.dialect.apart.format("known_stratum")
        return extended(frame.withColumnRenamed("stratum", "known_stratum"), locator, positions)

    def _with_numbers(self, frame: Any, numbers: Mapping[int, Slots]) -> Any:
        locator = Locator(self._table.dialect)
        own = {f"x{grid}": f"double({locator.value(slots)})" for grid, slots in numbers.items()}
        return extended(frame, locator, own)

    def _to_search(self, numbers: Mapping[int, Slots]) -> dict[str, Any]:
        """What sql/spark/count.sql needs to find the interval of a number."""
        columns, edges, longest = [], list[str](), 0
        for grid, slots in numbers.items():
            own = slots.numbers(narrow=self._table.stored(slots.column) == "float").edges or ()
            missing = (grid << 40) - slots.lowest * prod(self._shape)
            span = {"first": len(edges), "last": len(edges) + len(own)}
            columns.append({"name": f"x{grid}", "missing": f"{missing}L", **span})
            edges += [*(f"{float(edge)!r}D" for edge in own), Spark.infinity]
            longest = max(longest, len(own))
        steps = [1 << power for power in reversed(range(longest.bit_length()))]
        return {"numbers": columns, "edges": ", ".join(edges), "steps": steps}

    def _to_join(self, texts: Mapping[int, Slots]) -> dict[str, Any]:
        """What sql/spark/count.sql needs to look levels up by a join, as there may be very many."""
        if not texts:
            return {"texts": []}
        dialect = self._table.dialect
        tables = {grid: text_tables(slots, dialect) for grid, slots in texts.items()}
        known = {
            name: pa.Table.from_pylist(
                [
                    {"grid": grid, "text": text, "slot": slot}
                    for grid, own in tables.items()
                    for text, slot in getattr(own, name).items()
                ],
                _KNOWN,
            )
            for name in ("exact", "lowered")
        }
        columns = [
            {
                "grid": grid,
                "column": values.as_text(slots, dialect),
                "lowest": slots.lowest,
                "doubts": doubts(slots, "value", tables[grid], dialect),
            }
            for grid, slots in texts.items()
        ]
        reading = {
            "value": values.spelled("level", dialect),
            "key": values.lowered("value", "", dialect),
        }
        return {"texts": columns, **reading, **known}


def _has_plain_intervals(slots: Slots) -> bool:
    """It names no number, and a double tells on which side of each edge a value lies."""
    named, edges = slots.numbers()
    return not named and edges is not None and all(abs(own) < EXACT_IN_A_DOUBLE for own in edges)


def _audit(frame: Any, usable: str, summary: str) -> tuple[int, float | None]:
    unusable, value = collected(
        frame.selectExpr(f"count_if(not coalesce({usable}, false))", summary)
    )
    return unusable[0].as_py(), value[0].as_py()


def _dealt(frame: Any, fold: str, number: int) -> tuple[Any, str]:
    """Deals what each row counts to its fold and the next ones: the parts, and their fold."""
    turns = f"explode(sequence(0, cast(least(frequency, {number}) as int) - 1)) as turn"
    part = f"(frequency - turn + {number - 1}) div {number} as part"
    frame = frame.selectExpr("*", turns).selectExpr("*", part).drop("frequency")
    return frame.withColumnRenamed("part", "frequency"), f"(({fold} + turn) % {number})"
