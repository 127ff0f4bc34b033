"""Fits a scorecard from a user's options, and checks its scores."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from entropy_assets import checks
from entropy_assets.checks import CheckReport
from entropy_assets.database import tuned
from entropy_assets.engines.opening import Engine, open_rows
from entropy_assets.errors import OptionError, listing
from entropy_assets.fitting.fit import fit
from entropy_assets.fitting.training import prepare
from entropy_assets.model import DriftLimits, EntropyMap, Reading, Spec, Window
from entropy_assets.scorecard import Evaluation, Scorecard, fit_card, fit_card_on_map

# Beside a map, these may differ from its own: they choose and read rows, and change no group.
_BESIDE_A_MAP = {"positive", "folds", "model", *Reading.model_fields, *Window.model_fields}


def fit_scorecard(
    data: Any,
    given: Spec | EntropyMap | None,
    scaling: Mapping[str, float],
    options: Mapping[str, Any],
    engine: Engine,
) -> Scorecard:
    if not isinstance(given, EntropyMap):
        spec = _with_model(given or Spec(), scaling, options)
        training = prepare(open_rows(data, spec, engine), spec, with_folds=True)
        return fit_card(training, fit(training))
    options = dict(options)
    # Beside a map, the preset shapes the points alone.
    preset = Spec(preset=options.pop("preset", given.spec.preset)).preset
    own = given.spec.updated(sheet=None, table=None, folds=given.spec.folds or Spec().folds)
    spec = _with_model(own, scaling, options)
    changed = (name for name in options if getattr(spec, name) != getattr(own, name))
    if fixed := [name for name in changed if name not in _BESIDE_A_MAP]:
        raise OptionError(
            f"A map keeps its groups and its roles, so {listing(fixed)} cannot change. "
            "Fit a map with those options first."
        )
    rows = open_rows(data, spec, engine, given)
    return fit_card_on_map(rows, given, spec, is_for_committee=preset == "scorecard")


def _with_model(spec: Spec, scaling: Mapping[str, float], options: Mapping[str, Any]) -> Spec:
    before = Spec(model=options["model"]).model if "model" in options else spec.model
    return spec.updated(**{**options, "model": {**dict(before or {}), **scaling}})


def check_scores(
    card: Scorecard, found: Evaluation, limits: DriftLimits, *, is_seen: bool = False
) -> CheckReport:
    """By period, the latest counts: for the Gini, the latest with labels that did not train it.

    With no periods, `is_seen` says that some of the rows did.
    """
    whole = {"period": "the batch", "place": "train" if is_seen else "later"}
    periods = pd.DataFrame(list(found.by_period) or [whole | found.model_dump()])
    periods = periods[periods["rows"] >= tuned.least_period_share * periods["rows"].median()]
    is_new = (periods["place"] != "train") & periods["gini"].notna()
    return checks.check_scores(periods[-1:], periods[is_new][-1:], card.out_of_fold.gini, limits)
