"""Checks an encoded table. The engine reduces it to a row per column, whatever its size."""

import pandas as pd

from entropy_assets.checks.expectations import Bound, validate
from entropy_assets.checks.maps import ROUNDING
from entropy_assets.checks.report import TABLE_CHECKS, CheckReport
from entropy_assets.contract import Audit, Question, Rows, Strata
from entropy_assets.model import STAMP_COLUMN, EntropyMap, Slots
from entropy_assets.tables import as_written


def check_table(emap: EntropyMap, encoded: Rows, rows: int | None = None) -> CheckReport:
    """`rows` is how many there should be; by default what the table's stamp says, if it has one."""
    table = encoded.table
    stamp = table.stamp()
    outputs = {
        as_written(name, table): (
            output,
            column.type == "number" if output == "imputed" else output != "label",
        )
        for column in emap.columns
        for name, (output, _) in emap.output_names(column).items()
    }
    outputs |= dict.fromkeys(emap.constants, ("constant", False))
    found = {name: numeric for name, (_, numeric) in outputs.items() if name in table}
    audits, counted = encoded.audit(found), table.rows
    expected = rows if rows is not None else stamp.get("rows", counted)
    columns = pd.DataFrame(
        {"column": name, "output": output, "present": name in found}
        | audits.get(name, Audit(0))._asdict()
        for name, (output, _) in outputs.items()
    )
    versions = {stamp.get("version"), *_versions_in_rows(encoded, emap)}
    foreign = sorted(versions - {None, emap.version}, key=str)
    whole = {
        "rows": counted,
        "expected": expected,
        "found": ", ".join(map(str, foreign[:3])),
        "wanted": emap.version,
        "lost": counted - expected,
        "foreign": bool(foreign),
    }

    entropies = columns[columns["output"] == "entropy"] if len(columns) else columns
    outside = "holds {%s:.6g}, outside [0, {high:.6g}]"
    in_range = [
        Bound("entropy_in_range", end, 0, emap.max_entropy + ROUNDING, outside % end)
        for end in ("least", "greatest")
    ]
    ranges = [(entropies, in_range)] if "entropy" in emap.spec.outputs else []
    if (own := emap.continuous) and "mean" in emap.spec.outputs:
        outside = "holds {%s:.6g}, outside the target's range, {low:.6g} to {high:.6g}"
        in_range = [
            Bound("counts_add_up", end, own.least, own.greatest, outside % end)
            for end in ("least", "greatest")
        ]
        ranges.append((columns[columns["output"] == "mean"], in_range))
    return validate(
        "table",
        TABLE_CHECKS,
        (pd.DataFrame([whole]), _WHOLE_TABLE),
        (columns, _EACH_COLUMN),
        *ranges,
    )


_WHOLE_TABLE = (
    Bound("counts_add_up", "rows", 1, 2.0**63, "the table is empty"),
    Bound("counts_add_up", "lost", 0, 0, "the table has {rows:,} rows, not {expected:,}"),
    Bound(
        "counts_add_up", "foreign", 0, 0, "the table was encoded by version {found}, not {wanted}"
    ),
)
_EACH_COLUMN = (
    Bound(
        "missing_mapped", "unusable", 0, 0, "{unusable:,} of its values are null, NaN or infinite"
    ),
    Bound("counts_add_up", "present", 1, 1, "it is not in the table"),
)


def _versions_in_rows(encoded: Rows, emap: EntropyMap) -> list[str]:
    if not (emap.spec.stamp and STAMP_COLUMN in encoded.table and encoded.table.rows):
        return []
    (survey,) = encoded.sample(Strata()).survey([Question(Slots(STAMP_COLUMN), "categorical")])
    # A file of text gives a version of digits alone as a number.
    return survey.values.to_pylist() if survey.type == "text" else []
