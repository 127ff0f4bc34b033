"""How much drift is too much."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from entropy_assets.model.options import Options, listed

DriftCheck = Literal[
    "no_collapse",
    "population_stable",
    "few_unseen",
    "missing_stable",
    "signal_kept",
    "score_stable",
    "gini_kept",
]


class DriftLimits(Options):
    """A column past a limit fails a check. Checks in `stop_on` stop a run, and the others warn."""

    max_collapse: float = Field(
        0.9,
        ge=0,
        le=1,
        description="The most of a column's known values that may turn missing or unseen, 0 to 1.",
    )
    max_psi: float = Field(
        0.25, ge=0, description="The highest population stability index, 0 or more."
    )
    max_unseen_share: float = Field(
        0.05, ge=0, le=1, description="The highest share of unseen values, 0 to 1."
    )
    max_missing_rise: float = Field(
        0.1, ge=0, le=1, description="The most that the missing share may rise, 0 to 1."
    )
    min_gain_kept: float = Field(
        0.25,
        le=1,
        description="The least part of a column's information gain to keep on labelled rows, "
        "up to 1.",
    )
    min_gini_kept: float = Field(
        0.8,
        le=1,
        description="The least part of a scorecard's Gini out of fold to keep on labelled rows, "
        "up to 1.",
    )
    stop_on: Annotated[tuple[DriftCheck, ...], BeforeValidator(listed)] = Field(
        ("no_collapse",),
        description="Checks that stop a run: no_collapse, population_stable, few_unseen, "
        "missing_stable, signal_kept, score_stable, gini_kept.",
    )
