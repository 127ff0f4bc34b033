"""The outcome of the checks, as plain data."""

from collections.abc import Collection
from dataclasses import dataclass, replace

import pandas as pd

from entropy_assets.errors import CheckError

# What each check asserts. A map and a table have their own, and each is a Dagster asset check.
MAP_CHECKS = {
    "entropy_in_range": "Every entropy lies in [0, log k].",
    "missing_mapped": "Missing and unseen values have one home, and every output is finite.",
    "counts_add_up": "Groups add up to the table. Each value follows from its group's counts and "
    "the table's mix; by default, for all but many levels, within the group's 95% interval.",
}
TABLE_CHECKS = {
    "entropy_in_range": MAP_CHECKS["entropy_in_range"],
    "missing_mapped": "No null, NaN or infinity is left.",
    "counts_add_up": "Every row and column is there, from this version of the map.",
}
DRIFT_CHECKS = {
    "no_collapse": "No column has collapsed to missing or unseen values.",
    "population_stable": "Each column's population stability index is within its limit.",
    "few_unseen": "Few values are unseen.",
    "missing_stable": "No column's missing share has risen far.",
    "signal_kept": "Each column keeps its information gain. Only a batch with labels is checked.",
}
STABILITY_CHECKS = {
    "stable_over_time": "In the latest period, each column keeps its shares; and in the latest "
    "with labels, its gain and the order of its groups."
}
GATE_CHECKS = {
    "columns_kept": "No informative column of the current map has gone, or gone empty or constant.",
    "no_new_leak": "No column has newly become a likely leak.",
    "rows_kept": "The rows have not fallen by more than half.",
    "classes_stable": "The classes are the same, and their mix, or a continuous target's mean, "
    "has not changed sharply.",
}
MODEL_GATE_CHECKS = {"model_no_worse": "The model ranks no worse than the current one."}
SCORE_CHECKS = {
    "score_stable": "The score's population stability index is within its limit.",
    "gini_kept": "The score keeps its Gini. Only labels from outside its training window count.",
}
_FAULTS_SHOWN = 5


@dataclass(frozen=True)
class Fault:
    column: str | None
    detail: str

    def __str__(self) -> str:
        return self.detail if self.column is None else f"column {self.column!r}: {self.detail}"


@dataclass(frozen=True)
class CheckResult:
    subject: str  # "map", "table", "batch", "periods", "scores" or "candidate"
    name: str
    description: str
    faults: tuple[Fault, ...]
    blocking: bool = True
    why_unchecked: str = ""

    @property
    def success(self) -> bool:
        return not self.faults

    @property
    def verdict(self) -> str:
        if self.why_unchecked:
            return "not checked"
        return "passed" if self.success else "FAILED" if self.blocking else "warned"

    @property
    def columns(self) -> list[str]:
        return list(
            dict.fromkeys(fault.column for fault in self.faults if fault.column is not None)
        )

    @property
    def message(self) -> str:
        rest = len(self.faults) - _FAULTS_SHOWN
        shown = "; ".join(map(str, self.faults[:_FAULTS_SHOWN])) + (
            f"; and {rest:,} more" if rest > 0 else ""
        )
        return self.why_unchecked or shown or self.description

    def __str__(self) -> str:
        return f"{self.subject} {self.name} {self.verdict}: {self.message}"


@dataclass(frozen=True, repr=False)
class CheckReport:
    results: tuple[CheckResult, ...]

    @property
    def success(self) -> bool:
        """A warning is no failure."""
        return not self.failures

    @property
    def failures(self) -> list[CheckResult]:
        return [result for result in self.results if result.blocking and not result.success]

    def stopping_on(self, names: Collection[str]) -> CheckReport:
        """The other checks only warn."""
        return CheckReport(tuple(replace(own, blocking=own.name in names) for own in self.results))

    def unchecked(self, name: str, why: str) -> CheckReport:
        """With that check marked as one that could not run."""
        return CheckReport(
            tuple(
                replace(result, faults=(), why_unchecked=why) if result.name == name else result
                for result in self.results
            )
        )

    def raise_if_failed(self) -> None:
        if not self.success:
            raise CheckError(
                "".join(f"{failure}\n" for failure in self.failures)
                + "Nothing was published, and the current map is unchanged."
            )

    def to_frame(self) -> pd.DataFrame:
        fields = ("subject", "name", "success", "blocking", "columns", "message", "verdict")
        return pd.DataFrame(
            [{field: getattr(result, field) for field in fields} for result in self.results]
        )

    def __add__(self, other: CheckReport) -> CheckReport:
        return CheckReport(self.results + other.results)

    def __bool__(self) -> bool:
        return self.success

    def __repr__(self) -> str:
        return "\n".join(map(str, self.results))
