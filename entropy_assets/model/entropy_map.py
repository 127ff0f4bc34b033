"""The entropy map: every column's groups, as immutable JSON with a content version."""

import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from html import escape
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import pyarrow as pa
from pydantic import Field

from entropy_assets.database import tuned
from entropy_assets.drafts import write_text
from entropy_assets.errors import MapError, listing, suggestion
from entropy_assets.files import Location
from entropy_assets.model.continuous import Continuous
from entropy_assets.model.documents import loading, read_document
from entropy_assets.model.figures import groups_frame
from entropy_assets.model.freezing import frozen
from entropy_assets.model.groups import ColumnMap, Group, Merge, Record, Spread
from entropy_assets.model.plan import FoldMaps, Lookup, compile_lookup
from entropy_assets.model.population import Dates, Entities, Origin
from entropy_assets.model.reading import Reading
from entropy_assets.model.slots import Slots, places_among
from entropy_assets.model.spec import SELECTING, Spec
from entropy_assets.model.stamps import STAMP_COLUMN
from entropy_assets.model.versions import FORMAT_VERSION, checksum, early_options, version_of
from entropy_assets.model.written import Written
from entropy_assets.spelling import TEXT, Number, centuries, spelled_options

if TYPE_CHECKING:
    from entropy_assets.engines.local.one_row import RowEncoder

# Cuts lie within the fitted dates, which can be taken to reach at least this far.
_YEAR_2000 = 946_684_800_000_000
_TOTALS = {"classes", "positive", "rows", "counts", "unlabelled_rows"}


class EntropyMap(Record):
    """The fitted groups of every feature, with their class counts and entropies."""

    format_version: int = FORMAT_VERSION
    spec: Spec
    classes: tuple[str, ...]
    positive: str
    rows: int
    counts: tuple[Number, ...]
    unlabelled_rows: int
    columns: tuple[ColumnMap, ...]
    written: Written = Written()
    dropped: dict[str, str] = Field({})  # what selection left out, each with the reason
    dates: Dates | None = None
    continuous: Continuous | None = None  # then `classes` are its bands, from the lowest
    # The rest is not in the version.
    origin: Origin | None = None
    entities: Entities | None = None
    spreads: dict[str, Spread] = Field({})  # of every feature, for the gate
    out_of_time: dict[str, float] = Field({})  # each column's gain on the holdout's labels
    table_rows: int | None = None  # where a window or a frequency sets them apart from `rows`

    @cached_property
    def version(self) -> str:
        """A hash of all that can change an answer: the same version, the same answers."""
        return self._version(self._checksums())

    def could_repeat(self, earlier: EntropyMap) -> bool:
        """Whether it has the rows and options of a map from a release that grouped otherwise."""

        def fit_of(emap: EntropyMap) -> list[Any]:
            options = early_options(emap.spec)
            missing = {column.name: column.missing_rows for column in emap.columns}
            return [options, missing, emap.model_dump(include=_TOTALS)]

        return earlier.format_version < FORMAT_VERSION and fit_of(self) == fit_of(earlier)

    @cached_property
    def lookups(self) -> list[Lookup]:
        """The plan for new rows that are read as the training data was."""
        return self.plan_for(self.spec, {})

    @cached_property
    def reading(self) -> Reading:
        """The options by which new rows are read."""
        return self.spec.for_new_data()

    def plan_for(self, reading: Reading, fold_maps: FoldMaps) -> list[Lookup]:
        """The plan for rows that are read otherwise, or for training rows out of fold."""

        def blank(name: str) -> Slots:
            marks = (reading.decimal, self.written.conventions.get(name))
            return replace(
                reading.slots(name),
                has_decimal_comma="," in marks,
                needs_zone=bool(self.written.local_zone(name)),
                was_narrow=name in self.written.narrow,
                labels=self.written.labels.get(name, {}),
            )

        return [
            compile_lookup(
                column,
                fold_maps.get(column.name, [column]),
                blank,
                self.output_names(column),
                self.spec.for_column(column.name).unseen,
            )
            for column in self.columns
        ]

    @cached_property
    def at_fit(self) -> Written:
        """`written`. Maps of formats 1 and 2 hold no centuries, which their cuts then give."""
        if self.format_version >= 3:
            return self.written
        by_cuts = {
            slots.column: centuries.around(np.array([*slots.edges, _YEAR_2000]))
            for lookup in self.lookups
            for slots in lookup.axes
            if slots.type == "datetime" and slots.edges
        }
        return self.written.model_copy(update={"centuries": by_cuts})

    def __eq__(self, other: object) -> bool:
        return isinstance(other, EntropyMap) and self.version == other.version

    def __hash__(self) -> int:
        return hash(self.version)

    @property
    def max_entropy(self) -> float:
        """log k, in the map's base."""
        return math.log(len(self.classes)) / self.spec.nats_per_unit

    @property
    def is_binary(self) -> bool:
        return len(self.classes) == 2 and not self.continuous

    @property
    def whole(self) -> Group:
        """What the table's own mix encodes to, with a continuous target's mean and deviation."""
        return self.columns[0].unseen

    @property
    def aim(self) -> str:
        target = self.spec.target
        return f"the mean of {target}" if self.continuous else f"{target} = {self.positive}"

    @property
    def legend(self) -> str:
        """A sentence to stand wherever the encoded values are shown."""
        if self.continuous:
            return (
                f"The target {self.spec.target} is continuous, with a mean of "
                f"{self.whole.mean:,.6g}. Entropy is over its {len(self.classes)} bands."
            )
        if not self.is_binary:
            return "Each weight of evidence is of one class against the rest."
        return f"The positive class is {self.aim}: a weight of evidence above 0 means more of it."

    @property
    def rows_each(self) -> float:
        """Of an entity at fit; 1 where every row is its own."""
        return self.entities.rows_each if self.entities else 1.0

    @property
    def training_table_rows(self) -> int:
        return self.table_rows or self.rows + self.unlabelled_rows

    def column(self, name: str) -> ColumnMap:
        for column in self.columns:
            if column.name == name:
                return column
        raise MapError(
            f"The map has no column {name!r}. {suggestion(name, (c.name for c in self.columns))}"
        )

    def places_of(self, classes: Sequence[Any]) -> np.ndarray:
        """Each one's index among the map's, however it is spelled; or -1."""
        spelled = pa.array(spelled_options(classes), TEXT)
        return np.maximum(places_among(pa.array(self.classes, TEXT), spelled) - 1, -1)

    def output_fields(self, output: str) -> dict[str, int | None]:
        """The name of each field of an output, with the index of the class that it refers to."""
        if output not in ("woe", "probability"):
            return {output: None}
        if len(self.classes) == 2:
            return {output: self.classes.index(self.positive)}
        return {f"{output}_{name}": index for index, name in enumerate(self.classes)}

    def output_names(
        self, column: ColumnMap, stem: str | None = None
    ) -> dict[str, tuple[str, int | None]]:
        """The encoded columns of a feature, each with its output and class index."""
        return {
            f"{stem or column.name}__{field}": (output, index)
            for output in self.spec.outputs
            if output != "imputed" or not column.axes
            for field, index in self.output_fields(output).items()
        }

    @property
    def sources(self) -> list[str]:
        """The raw columns that encoding reads."""
        return list(dict.fromkeys(name for column in self.columns for name in column.sources))

    @property
    def feature_names(self) -> list[str]:
        """The names of all encoded columns, in order."""
        return [name for column in self.columns for name in self.output_names(column)]

    @property
    def constants(self) -> dict[str, str]:
        """The columns that follow the features, each with the text that all its rows hold."""
        return {STAMP_COLUMN: self.version} if self.spec.stamp else {}

    def encode_row(self, row: Mapping[str, Any]) -> dict[str, Any]:
        """One row's encoded features, by name. It needs no keys, and threads may call it at once.

        The row is a dict with a value for each column that the map reads; None is missing.
        """
        return self.row_encoder.encode(row)

    @cached_property
    def row_encoder(self) -> RowEncoder:
        # The engine stands above the map, and is reached from here alone.
        from entropy_assets.engines.local.one_row import RowEncoder

        return RowEncoder(self.lookups, self.reading, self.at_fit)

    def to_frame(self) -> pd.DataFrame:
        """A row per group: its counts, what they show, and what it encodes to."""
        return groups_frame(self)

    def to_spec(self, columns: str | Sequence[str] | None = None) -> Spec:
        """The options, with these columns' groups and missing's home fixed, to edit and refit.

        By default that is every column, and the choice of features and interactions too. Frozen
        groups have seen the labels of the rows that chose them, so judge them on other rows.
        """
        names = [columns] if isinstance(columns, str) else columns
        chosen = self.columns if names is None else [self.column(name) for name in names]
        rules = {
            own.name: frozen(own, self.spec.for_column(own.name), self.version) for own in chosen
        }
        options: dict[str, Any] = {"columns": {name: own for name, own in rules.items() if own}}
        if names is None or any(column.axes for column in chosen):
            options["interactions"] = [own.sources for own in self.columns if own.axes] or None
        if names is None and (self.spec.selects or self.dropped):
            # Copies of rows are known by all their columns.
            has_copies = self.entities and self.entities.found_by == "repeats"
            read = list(self.spreads) if has_copies else self.sources
            for name in (name for name in read if name not in rules):
                own = self.spec.for_column(name).overrides
                options["columns"][name] = own | {"drop": True, "reason": self.dropped[name]}
            options |= {"features": read, **dict.fromkeys(SELECTING)}
        return self.spec.updated(**options)

    def summary(self) -> pd.DataFrame:
        """A row per column: how it was grouped, and why."""
        return pd.DataFrame(
            {
                "column": column.name,
                "kind": column.kind,
                "method": column.evidence.method,
                "groups": len(column.groups),
                "p_value": column.evidence.p_value,
                **({"design_effect": column.design_effect} if self.entities else {}),
                "notes": " ".join(column.evidence.notes),
            }
            for column in self.columns
            if column.evidence
        )

    def merges(self) -> pd.DataFrame:
        """A row per merge of levels or intervals, in order, with its test."""
        log = [
            {"column": column.name, **merge.model_dump()}
            for column in self.columns
            if column.evidence
            for merge in column.evidence.merges
        ]
        return pd.DataFrame(log, columns=["column", *Merge.model_fields])

    def save(self, path: Location) -> None:
        """The file also says what it was fitted on, and when."""
        write_text(path, self.to_json(with_origin=True))

    def to_json(self, *, with_origin: bool = False) -> str:
        checksums = self._checksums()
        head = {"format_version": self.format_version, "version": self._version(checksums)}
        apart = {"spec", "format_version", *(() if with_origin else ["origin"])}
        body = self.model_dump(mode="json", exclude_defaults=True, exclude=apart)
        spec = self.spec.model_dump(mode="json")
        return json.dumps(
            {**head, "spec": spec, **body, "checksums": checksums}, indent=1, ensure_ascii=False
        )

    @classmethod
    def load(cls, path: Location) -> EntropyMap:
        """Read a saved map, refusing one that is damaged, edited or of a newer format."""
        return cls.from_document(read_document(path, "an entropy map"), path)

    @classmethod
    def from_document(cls, document: dict[str, Any], path: Location) -> EntropyMap:
        with loading(path, "an entropy map"):
            format_version, version = document["format_version"], document.pop("version")
            if format_version > FORMAT_VERSION:
                raise MapError(
                    f"{path} has map format {format_version}, "
                    f"and this release reads up to {FORMAT_VERSION}. "
                    "Upgrade entropy-assets."
                )
            recorded = dict(document.pop("checksums"))
            if format_version < 3 and len(document["classes"]) > tuned.most_unquestioned_classes:
                document["spec"]["target_kind"] = "classes"  # so that a refit does not ask
            emap = cls.model_validate(document)
        checksums = emap._checksums()
        if emap._version(checksums) != version:
            changed = [
                name for name in recorded | checksums if recorded.get(name) != checksums.get(name)
            ]
            where = f" in column {listing(changed)}" if changed else ""
            raise MapError(
                f"{path} was changed{where} after it was fitted, "
                f"and no longer matches version {version}. "
                "Restore it, or fit again with the change as a `columns` option."
            )
        return emap

    def _checksums(self) -> dict[str, str]:
        return {column.name: checksum(column) for column in self.columns}

    def _version(self, checksums: dict[str, str]) -> str:
        totals = self.model_dump(mode="json", include=_TOTALS)
        if self.dates:
            totals["dates"] = self.dates.model_dump()
        if self.continuous:
            totals["continuous"] = self.continuous.model_dump()
        return version_of(
            self.format_version, self.spec, self.written, totals, list(checksums.values())
        )

    def __repr__(self) -> str:
        groups = sum(len(column.groups) for column in self.columns)
        parts = "bands" if self.continuous else f"classes, positive {self.positive!r}"
        return (
            f"<EntropyMap {self.version}: target {self.spec.target!r}, "
            f"{len(self.classes)} {parts}, "
            f"{self.rows:,} rows, {len(self.columns)} columns, {groups} groups>"
        )

    __str__ = __repr__

    def _repr_html_(self) -> str:
        with pd.option_context("display.max_colwidth", None):
            why = self.summary().to_html(index=False, float_format="{:.2g}".format, max_rows=200)
            groups = self.to_frame().set_index(["column", "group"])
            groups = groups.drop(columns=["kind", "missing", "positive"], errors="ignore")
            table = groups.to_html(float_format="{:.4f}".format, max_rows=1000)
        return f"<h4>Entropy map {self.version}</h4>{why}<p>{escape(self.legend)}</p>{table}"
