"""Compares a challenger with the champion, on rows that neither was fitted on."""

from contextlib import suppress

import numpy as np

from entropy_assets.batches import Batch
from entropy_assets.database import statistics_session
from entropy_assets.errors import DataError
from entropy_assets.fitting.training import Training
from entropy_assets.measure import Stretches
from entropy_assets.model import Comparison
from entropy_assets.scorecard.card import Scorecard
from entropy_assets.scorecard.evaluation import Scored, as_table, observe_batch, scores_by


def compare(champion: Scorecard, challenger: Scorecard, training: Training) -> Comparison | None:
    """On the challenger's holdout if both can be; else each on its own rows, out of fold."""
    if (champion.emap.classes, champion.positive) != (challenger.emap.classes, challenger.positive):
        return None
    with suppress(DataError):  # the table may no longer have the champion's columns
        if found := _on_holdout(champion, challenger, training):
            return found
    old, new = champion.out_of_fold, challenger.out_of_fold
    if old.gini is None or new.gini is None:
        return None
    error = float(np.hypot(old.gini_error or 0, new.gini_error or 0))
    return Comparison(measured="out of fold", champion=old.gini, challenger=new.gini, error=error)


def _on_holdout(
    champion: Scorecard, challenger: Scorecard, training: Training
) -> Comparison | None:
    timeline, dates = training.timeline, champion.dates
    if not (timeline and timeline.holdout and dates) or timeline.holds_out(dates):
        return None
    old, new = (card.points.carrying(card.emap.lookups) for card in (champion, challenger))
    batch = Batch(challenger.emap, training.rows, new, training.spec)
    observed, rows_each, _ = observe_batch(batch, [*old, *new], timeline.holdout, Stretches.one())
    rows, tables = len(observed.code), []
    for card, plan, cells in (
        (champion, old, observed.cells),
        (challenger, new, observed.cells[len(old) :]),
    ):
        scored = Scored(observed, scores_by(card.points, plan, cells, rows), rows_each)
        is_labelled = observed.code < len(card.emap.classes)
        tables.append(as_table(scored, card.points.outcomes, is_labelled, np.zeros(rows, int)))
    both = tables[1].append_column("rival", tables[0]["score"])
    with statistics_session() as database:
        database.register(scored=both)
        (found,) = database.query("scorecard/compare", rows_each=rows_each).to_pylist()
    return None if found["error"] is None else Comparison(measured="on the holdout", **found)
