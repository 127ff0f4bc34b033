"""An example code location: synthetic loans → entropy map → encoded table → a model and its held-out AUC."""

import os
from pathlib import Path

import dagster as dg
import pandas as pd

import entropy_assets as ea
from entropy_assets import demo
from entropy_assets.dagster import build_entropy_definitions

ROOT = Path(os.environ.get("ENTROPY_EXAMPLE_ROOT", Path(__file__).parent / "out" / "example"))


@dg.asset(group_name="raw", kinds={"pandas"})
def loan_book() -> pd.DataFrame:
    """Synthetic past loans, to fit on."""
    return demo.synthetic_loans(20_000, seed=0)


@dg.asset(group_name="raw", kinds={"pandas"})
def held_out_loans() -> pd.DataFrame:
    """Synthetic loans that neither the map nor the model sees."""
    return demo.synthetic_loans(5_000, seed=1)


@dg.asset(
    ins={"encoded": dg.AssetIn(["loans", "encoded"]), "emap": dg.AssetIn(["loans", "map"])},
    group_name="modelling",
    kinds={"scikitlearn"},
)
def default_model(encoded: pd.DataFrame, emap: ea.EntropyMap, held_out_loans: pd.DataFrame) -> dg.Output:
    """A logistic regression on the encoded table, scored on held-out loans."""
    # Imported here to keep the code location quick to load.
    from sklearn.linear_model import LogisticRegression
    from sklearn.metrics import roc_auc_score

    model = LogisticRegression(max_iter=1000).fit(encoded[emap.feature_names], encoded[demo.TARGET])
    held_out = ea.encode(emap, held_out_loans)
    auc = roc_auc_score(held_out[demo.TARGET], model.predict_proba(held_out[emap.feature_names])[:, 1])
    return dg.Output(model, metadata={"held_out_auc": float(auc), "map_version": emap.version})


defs = dg.Definitions.merge(
    build_entropy_definitions(
        "loans", source=loan_book, spec=ea.Spec(target=demo.TARGET, keys=demo.KEY), root=ROOT
    ),
    dg.Definitions(
        assets=[loan_book, held_out_loans, default_model],
        jobs=[dg.define_asset_job("fit_and_train", dg.AssetSelection.assets(default_model).upstream())],
        executor=dg.in_process_executor,
    ),
)
