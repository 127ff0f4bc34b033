"""Adds a scorecard's points up in SQL: what `engines/local/totals.py` does with arrays."""

from collections.abc import Mapping, Sequence
from itertools import batched

from entropy_assets.contract import COST, SCORE, Totals
from entropy_assets.export.dialects.base import Dialect, as_double
from entropy_assets.export.locate import Locator

_MOST_TERMS = 50  # databases limit an expression's depth, and a function's arguments
_LEAST = "-700e0"  # below this, PostgreSQL refuses exp


def added_up(
    totals: Totals, parts: Mapping[str, Mapping[str, str]], locator: Locator
) -> dict[str, str]:
    """The outputs, given the expressions of each column's lookup."""
    dialect = locator.dialect
    sums = [
        locator.keep(
            "added", f"sum of {name}", _sum([str(base), *(p[name] for p in parts.values())])
        )
        for name, base in totals.bases.items()
    ]
    if not totals.is_binary:
        return _shares(totals, sums, locator)
    score = f"cast({sums[0]} as {dialect.double})"
    log_odds = f"{score} * {as_double(totals.slope)} + {as_double(totals.intercept)}"
    against = _greatest([f"-({_greatest([log_odds, _LEAST], dialect)})", _LEAST], dialect)
    scale = totals.ticks_in_a_point
    return {
        totals.probabilities[0]: f"1 / (1 + exp({against}))",
        SCORE: f"cast({sums[0]} as bigint)" if scale == 1 else f"{score} / {scale}",
        **_reasons(totals, parts, locator),
    }


def _shares(totals: Totals, sums: Sequence[str], locator: Locator) -> dict[str, str]:
    dialect = locator.dialect
    most = locator.keep("compared", "greatest sum", _greatest(sums, dialect))
    behind = (
        f"cast({own} - {most} as {dialect.double}) * {as_double(totals.slope)}" for own in sums
    )
    odds = [
        locator.keep("weighed", f"odds of class {at}", f"exp({_greatest([own, _LEAST], dialect)})")
        for at, own in enumerate(behind)
    ]
    whole = locator.keep("summed", "all odds", _sum(odds))
    return {name: f"{own} / {whole}" for name, own in zip(totals.probabilities, odds, strict=True)}


def _reasons(
    totals: Totals, parts: Mapping[str, Mapping[str, str]], locator: Locator
) -> dict[str, str]:
    if not totals.reasons:
        return {}
    dialect, found = locator.dialect, {}
    costs = [locator.keep("added", f"cost {at}", p[COST]) for at, p in enumerate(parts.values())]
    from_the_last = dict(enumerate(map(dialect.text, reversed(list(parts)))))
    left = costs
    for name in totals.reasons:
        dearest = locator.keep(f"with_{name}", f"cost of {name}", _greatest([*left, "0"], dialect))
        left = [f"case when {cost} < {dearest} then {cost} else 0 end" for cost in costs]
        column = dialect.pick(f"{dearest} % {len(parts)}", from_the_last)
        found[name] = f"cast(case when {dearest} > 0 then {column} end as {dialect.string})"
    return found


def _sum(terms: Sequence[str]) -> str:
    runs = ["\n+ ".join(run) for run in batched(terms, _MOST_TERMS, strict=False)]
    return _sum([f"({run})" for run in runs]) if runs[1:] else runs[0]


def _greatest(terms: Sequence[str], dialect: Dialect) -> str:
    runs = [
        f"{dialect.greatest}({', '.join(run)})" if run[1:] else run[0]
        for run in batched(terms, _MOST_TERMS, strict=False)
    ]
    return _greatest(runs, dialect) if runs[1:] else runs[0]
