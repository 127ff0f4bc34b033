"""Records how the training data was written, so that a batch can be read in the same way."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from entropy_assets.columns import type_to_keep
from entropy_assets.contract import Rows, Survey
from entropy_assets.fitting.layout import Layout
from entropy_assets.model import Spec, Written
from entropy_assets.spelling import centuries, dates


def with_range(layout: Layout, survey: Survey) -> Layout:
    """For a column of numbers or dates."""
    order = survey.order
    values = np.r_[order.values, order.previous, order.next] if order else np.asarray(survey.values)
    if survey.type == "datetime" and len(values):
        return replace(layout, first_year=centuries.around(values))
    return replace(layout, is_narrow=values.dtype == np.float32)


def written_in(rows: Rows, spec: Spec, layouts: Sequence[Layout], read: Collection[str]) -> Written:
    """Of the columns that encoding will `read`, and those that it carries."""
    written, by_name = rows.written(), {own.slots.column: own for own in layouts}
    dated = [name for name in by_name if name in read and by_name[name].slots.type == "datetime"]
    zones = {name: dates.zone_named(rows.zone(name)) for name in dated if name not in written.zones}
    types = {name: type_to_keep(rows.carried_type(name)) for name in spec.carried}
    learnt = {
        "centuries": {
            n: by_name[n].first_year for n in dated if by_name[n].first_year != centuries.USUAL
        },
        "zones": zones | {name: written.zones[name] for name in dated if name in written.zones},
        "narrow": tuple(name for name, own in by_name.items() if own.is_narrow),
        "class_labels": written.labels.get(spec.target or "", {}),
        "carried": {name: own for name, own in types.items() if own},
    }
    return written.model_copy(update=learnt).of(read)
