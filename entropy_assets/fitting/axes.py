"""Coarse views of columns, drawn without the target, and the layout of an interaction over them."""

from collections.abc import Sequence
from math import prod

import numpy as np
import pyarrow as pa

from entropy_assets.errors import OptionError
from entropy_assets.fitting.candidates import cut_between, spread
from entropy_assets.fitting.layout import RARE_ROWS, Layout, Trial
from entropy_assets.model.groups import Axis
from entropy_assets.model.slots import Slots
from entropy_assets.model.spec import Spec

_STEPS_BY_COLUMNS = {2: 20, 3: 16, 4: 8}
_MOST_POSITIONS = 62  # a leaf holds them in a 64-bit mask


def coarse_axis(layout: Layout, steps: int) -> Axis:
    """About `steps` intervals of equal frequency, or the commonest levels, with the rest as one."""
    slots, sizes = layout.slots, layout.sizes
    if slots.edges is None:
        commonest = sorted(
            at for at in np.argsort(-sizes, kind="stable")[:steps] if sizes[at] >= RARE_ROWS
        )
        levels = tuple(slots.levels.take(pa.array(commonest, pa.int64())).to_pylist())
        axis = Axis(name=slots.column, type=slots.type, levels=levels, special=slots.special)
    else:
        chosen = spread(np.cumsum(sizes[:-1]), int(sizes.sum()), steps, tails=False).tolist()
        cuts = [slots.edges[at] for at in chosen]
        if layout.gaps is not None:
            cuts = [
                cut_between(layout.gaps[0][at], layout.gaps[1][at], slots.type, rounded=True)
                for at in chosen
            ]
        axis = Axis(name=slots.column, type=slots.type, cuts=tuple(cuts), special=slots.special)
    if axis.slots().size > _MOST_POSITIONS:
        raise OptionError(
            f"Column {slots.column!r} has too many special codes for an interaction. Group them."
        )
    return axis


def lay_out_interaction(members: Sequence[Layout], spec: Spec) -> Layout:
    """Its slots are the cells of the grid that its columns span."""
    axes = tuple(coarse_axis(member, _STEPS_BY_COLUMNS[len(members)]) for member in members)
    slots = Slots(
        "_x_".join(axis.name for axis in axes),
        "text",
        cells=prod(axis.slots().size for axis in axes),
    )
    return Layout(
        slots, "interaction", spec.for_column(None), (Trial("tree", "leaves"),), axes=axes
    )
