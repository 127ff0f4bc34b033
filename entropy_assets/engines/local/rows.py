"""Training, drift, encoding and checks on a table that this machine reads."""

import logging

import numpy as np

from entropy_assets.checks import CheckReport, check_table
from entropy_assets.columns.reader import Columns
from entropy_assets.engines.local.count import LocalCounter
from entropy_assets.engines.local.encode import Encoder
from entropy_assets.engines.local.target import Target, class_codes, read_weights
from entropy_assets.engines.local.training import LocalTraining
from entropy_assets.fitting.tallies import RowCounter
from entropy_assets.measure.drift import refuse_unfit_batch
from entropy_assets.model.entropy_map import EntropyMap
from entropy_assets.model.slots import UNSEEN
from entropy_assets.model.spec import Reading, Spec
from entropy_assets.tables.table import Table

log = logging.getLogger("entropy_assets")


class LocalRows:
    def __init__(self, table: Table, reading: Reading, emap: EntropyMap | None) -> None:
        self.table = table
        self._columns = Columns(table, reading, emap.written if emap else None)

    def training(self, spec: Spec) -> LocalTraining:
        return LocalTraining(self._columns, spec)

    def encoder(self, emap: EntropyMap) -> Encoder:
        return Encoder(emap, emap.plan, self._columns, None)

    def batch(self, emap: EntropyMap) -> RowCounter:
        """Counts every row: those with none of the map's classes under one more class."""
        table, columns, spec, unlabelled = self.table, self._columns, emap.spec, len(emap.classes)
        refuse_unfit_batch(emap, table)
        codes = np.full(table.rows, unlabelled, np.int16)
        if spec.target and spec.target in table:
            known = class_codes(columns.infer(spec.target), emap.classes)
            if strangers := np.count_nonzero(known == UNSEEN - 1):
                log.warning(
                    "%s rows have a %r that the fit never met, and count as unlabelled.",
                    strangers,
                    spec.target,
                )
            codes = np.where(known >= 0, known, codes)
        weights = (
            read_weights(columns, spec.weight) if spec.weight and spec.weight in table else None
        )
        return LocalCounter(
            columns, Target((*emap.classes, ""), emap.positive, None, codes, weights), None, 0
        )

    def check(self, emap: EntropyMap, rows: int | None) -> CheckReport:
        return check_table(emap, self.table, rows)
