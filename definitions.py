"""An example code location on synthetic loans: fit, train, score each month, predict."""

import os
from pathlib import Path

import dagster as dg
import pandas as pd

import entropy_assets as ea
from entropy_assets import demo
from entropy_assets.dagster import Scoring, build_entropy_definitions, on_new_version

ROOT = Path(os.environ.get("ENTROPY_EXAMPLE_ROOT", Path(__file__).parent / "out" / "example"))
MONTHS = dg.MonthlyPartitionsDefinition(start_date="2026-01-01")


@dg.asset(group_name="raw", kinds={"pandas"})
def loan_book() -> pd.DataFrame:
    """Synthetic past loans, to fit on."""
    return demo.synthetic_loans(20_000, seed=0)


@dg.asset(group_name="raw", kinds={"pandas"}, partitions_def=MONTHS)
def applications(context: dg.AssetExecutionContext) -> pd.DataFrame:
    """A month of synthetic applications, whose outcome is not yet known."""
    month = int(f"{context.partition_time_window.start:%Y%m}")
    return demo.synthetic_loans(2_000, seed=month).drop(columns=demo.TARGET)


@dg.asset(
    ins={"encoded": dg.AssetIn(["loans", "encoded"]), "emap": dg.AssetIn(["loans", "map"])},
    automation_condition=on_new_version(),
    group_name="modelling",
    kinds={"scikitlearn"},
)
def default_model(encoded: pd.DataFrame, emap: ea.EntropyMap) -> dg.Output:
    """A logistic regression on the encoded table, with its AUC on loans that nothing saw."""
    # Imported here to keep the code location quick to load.
    from sklearn.linear_model import LogisticRegression
    from sklearn.metrics import roc_auc_score

    model = LogisticRegression(max_iter=1000).fit(encoded[emap.feature_names], encoded[demo.TARGET])
    held_out = ea.encode(emap, demo.synthetic_loans(5_000, seed=1))
    auc = roc_auc_score(
        held_out[demo.TARGET], model.predict_proba(held_out[emap.feature_names])[:, 1]
    )
    return dg.Output(
        {"model": model, "map_version": emap.version},
        metadata={"held_out_auc": float(auc), "map_version": emap.version},
    )


@dg.asset(
    ins={"scored": dg.AssetIn(["loans", "scored"])},
    partitions_def=MONTHS,
    group_name="modelling",
    kinds={"scikitlearn"},
)
def predictions(scored: pd.DataFrame, default_model: dict) -> dg.Output:
    """Each application's probability of default, with the version of the map behind it."""
    model, version = default_model["model"], scored.attrs["entropy_assets"]["version"]
    if version != default_model["map_version"]:
        raise dg.Failure(
            f"The batch was encoded by map {version}, and the model trained on another. "
            "Run both again."
        )
    risk = model.predict_proba(scored[model.feature_names_in_])[:, 1]
    return dg.Output(
        scored[[demo.KEY]].assign(risk=risk, map_version=version),
        metadata={"mean_risk": float(risk.mean())},
    )


defs = dg.Definitions.merge(
    build_entropy_definitions(
        "loans",
        source=loan_book,
        spec=ea.Spec(target=demo.TARGET, keys=demo.KEY),
        root=ROOT,
        scoring=Scoring(source=applications, partitions=MONTHS),
    ),
    dg.Definitions(
        assets=[loan_book, applications, default_model, predictions],
        jobs=[
            dg.define_asset_job(
                "fit_and_train",
                dg.AssetSelection.assets(default_model, ["loans", "report"]).upstream(),
            ),
            dg.define_asset_job(
                "score_and_predict",
                dg.AssetSelection.assets(applications, ["loans", "scored"], predictions),
            ),
        ],
        executor=dg.in_process_executor,
    ),
)
