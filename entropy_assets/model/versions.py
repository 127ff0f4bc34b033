"""What a map's version hashes. A format's recipe never changes once it is released."""

import hashlib
import json
from typing import Any

from entropy_assets.model.groups import ColumnMap
from entropy_assets.model.spec import Spec
from entropy_assets.model.written import Written

FORMAT_VERSION = 3

# Formats 1 and 2 hashed these, in use or not.
_EARLY_OPTIONS = {
    *("target", "features", "exclude", "keys", "weight", "positive", "outputs", "base", "folds"),
    *("cuts", "criterion", "search_score", "merge", "tolerance", "missing", "unseen", "alpha"),
    *("max_categories", "max_groups", "min_group_share", "smoothing", "columns"),
    *("interactions", "select_top", "select_min_gain", "max_redundancy"),
}


def version_of(
    format_version: int, spec: Spec, written: Written, totals: dict[str, Any], checksums: list[str]
) -> str:
    """`totals` are the map's classes and counts, and `checksums` those of its columns."""
    if format_version >= 3:
        # Empty `columns` count too, whether or not pydantic takes them for a default.
        options: dict[str, Any] = {"columns": {}, **spec.deciding_options(exclude_defaults=True)}
        conventions = written.deciding().model_dump(mode="json", exclude_defaults=True)
        return digest([format_version, options, conventions, totals, checksums])
    options = early_options(spec)
    codes = sorted(text for text in spec.missing_values or () if any(map(str.isdigit, text)))
    if codes and format_version == 2:
        options["missing_values"] = codes
    return digest([options, totals, checksums])


def early_options(spec: Spec) -> dict[str, Any]:
    """With the default of `min_group_share` as formats 1 and 2 wrote it."""
    options = spec.model_dump(mode="json", include=_EARLY_OPTIONS)
    return options | ({"min_group_share": 0.0025} if spec.min_group_share == "auto" else {})


def checksum(column: ColumnMap) -> str:
    """Without the evidence. Logarithms are rounded: their last bit depends on the platform."""
    content = column.model_dump(exclude={"evidence"}, exclude_defaults=True)
    for group in (*content["groups"], content["unseen"]):
        values = (group.pop("entropy"), *group.pop("probability"), *group.pop("woe"))
        values += (group.pop("smoothing") / (1 + group["rows"]), *group.pop("toward", ()))
        for name in group.keys() & {"mean", "observed_mean", "deviation"}:
            group[name] = float(f"{group[name]:.9g}") + 0.0
        group["values"] = [round(value, 9) + 0.0 for value in values]
    return digest(content)


def digest(content: Any) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()[:16]
