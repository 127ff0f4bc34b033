"""An example code location on synthetic loans. With automation on, each month runs by itself.

New data arrives, the map is refitted and promoted, the model is trained again, and the month's
applications are scored and predicted. Beside the pipeline's scorecard stands a model of your own,
`default_model`, with its `predictions`.
"""

import os
from pathlib import Path

import dagster as dg
import numpy as np
import pandas as pd

import entropy_assets as ea
from entropy_assets import demo
from entropy_assets.dagster import Scoring, build_entropy_definitions, on_new_version

ROOT = Path(os.environ.get("ENTROPY_EXAMPLE_ROOT", Path(__file__).parent / "out" / "example"))
MONTHS = dg.MonthlyPartitionsDefinition(start_date="2026-01-01")

When = dg.AutomationCondition
# So that the last month runs as soon as automation is switched on.
AT_ONCE = When.initial_evaluation() & When.missing()


@dg.asset(
    automation_condition=AT_ONCE | When.on_cron("@monthly"), group_name="raw", kinds={"pandas"}
)
def loan_book() -> pd.DataFrame:
    """Synthetic past loans, to fit on. Each month, the outcomes of 500 more become known."""
    months = range(1, len(MONTHS.get_partition_keys()) + 1)
    matured = [demo.synthetic_loans(500, seed=100 + month) for month in months]
    return pd.concat([demo.synthetic_loans(20_000, seed=0), *matured], ignore_index=True)


@dg.asset(
    automation_condition=When.in_latest_time_window() & (AT_ONCE | When.newly_missing()),
    partitions_def=MONTHS,
    group_name="raw",
    kinds={"pandas"},
)
def applications(context: dg.AssetExecutionContext) -> pd.DataFrame:
    """A month of synthetic applications, whose outcome is not yet known."""
    month = int(f"{context.partition_time_window.start:%Y%m}")
    return demo.synthetic_loans(2_000, seed=month).drop(columns=demo.TARGET)


def model_file(version: str) -> Path:
    """A model is kept for each version, as a month that is run again keeps its version."""
    return ROOT / "models" / f"{version}.json"


@dg.asset(
    ins={"encoded": dg.AssetIn(["loans", "encoded"]), "emap": dg.AssetIn(["loans", "map"])},
    automation_condition=on_new_version(),
    group_name="modelling",
    kinds={"scikitlearn"},
)
def default_model(encoded: pd.DataFrame, emap: ea.EntropyMap) -> dg.MaterializeResult:
    """A logistic regression on the weights of evidence, with its AUC on loans that nothing saw."""
    # Imported here to keep the code location quick to load.
    from sklearn.linear_model import LogisticRegression
    from sklearn.metrics import roc_auc_score

    evidence = encoded.filter(like="__woe")  # entropy beside it would be nearly collinear
    model = LogisticRegression(max_iter=1000).fit(evidence, encoded[demo.TARGET])
    weights = pd.Series([*model.intercept_, *model.coef_[0]], ["intercept", *evidence])
    model_file(emap.version).parent.mkdir(parents=True, exist_ok=True)
    weights.to_json(model_file(emap.version))
    held_out = ea.encode(emap, demo.synthetic_loans(5_000, seed=1))
    auc = roc_auc_score(held_out[demo.TARGET], risk_of(held_out))
    return dg.MaterializeResult(metadata={"held_out_auc": float(auc), "map_version": emap.version})


def risk_of(encoded: pd.DataFrame) -> pd.Series:
    """By the model of the version that encoded these rows, and no other."""
    version = encoded.attrs["entropy_assets"]["version"]
    if not model_file(version).exists():
        raise dg.Failure(f"No model was trained on version {version}. Score these rows anew.")
    weights = pd.read_json(model_file(version), typ="series")
    log_odds = encoded.assign(intercept=1)[weights.index] @ weights
    return 1 / (1 + np.exp(-log_odds))


@dg.asset(
    ins={"scored": dg.AssetIn(["loans", "scored"])},
    deps=[default_model],
    automation_condition=on_new_version(),
    partitions_def=MONTHS,
    group_name="modelling",
    kinds={"scikitlearn"},
)
def predictions(scored: pd.DataFrame) -> dg.Output:
    """Each application's probability of default, with the version of the map behind it."""
    risk, version = risk_of(scored), scored.attrs["entropy_assets"]["version"]
    return dg.Output(
        scored[[demo.KEY]].assign(risk=risk, map_version=version),
        metadata={"mean_risk": float(risk.mean()), "map_version": version},
    )


defs = dg.Definitions.merge(
    build_entropy_definitions(
        "loans",
        source=loan_book,
        spec=ea.Spec(target=demo.TARGET, keys=demo.KEY),
        root=ROOT,
        model=True,  # adds loans/model and loans/predictions
        schedule=None,  # a refit follows loan_book
        scoring=Scoring(source=applications, partitions=MONTHS),
    ),
    dg.Definitions(
        assets=[loan_book, applications, default_model, predictions],
        jobs=[
            dg.define_asset_job(
                "fit_and_train",
                dg.AssetSelection.assets(
                    default_model, ["loans", "ranking"], ["loans", "report"], ["loans", "model"]
                ).upstream(),
            ),
            dg.define_asset_job(
                "score_and_predict",
                dg.AssetSelection.assets(
                    applications, ["loans", "scored"], ["loans", "predictions"], predictions
                ),
            ),
        ],
        executor=dg.in_process_executor,
    ),
)
