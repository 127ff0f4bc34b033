"""Keeps the most informative columns that do not repeat each other, and says why each other one went."""

from collections.abc import Sequence

from entropy_assets.engines.duck import Session
from entropy_assets.engines.statistics import statistics_session
from entropy_assets.errors import OptionError
from entropy_assets.model.groups import ColumnMap
from entropy_assets.model.plan import resolve, slots_of
from entropy_assets.model.spec import Spec
from entropy_assets.steps.count import RowCounter, View, joint_counts
from entropy_assets.steps.information import information


def columns_to_drop(columns: list[ColumnMap], counter: RowCounter, spec: Spec) -> dict[str, str]:
    """An interaction repeats its own columns by design, so it competes on gain alone."""
    gains = information(columns, spec.nats_per_unit)["information_gain"].sort_values(ascending=False, kind="stable")
    kept: list[View] = []
    dropped, places = {}, spec.select_top or len(columns)
    with statistics_session() as database:
        for col, gain in gains.items():
            column = columns[col]
            if len(column.groups) < 2:
                dropped[column.name] = "It has one group, and so no information."
            elif gain < (spec.select_min_gain or 0):
                dropped[column.name] = f"Its information gain, {gain:.3g}, is under select_min_gain."
            elif not places:
                dropped[column.name] = f"Its information gain, {gain:.3g}, is outside the top {spec.select_top}."
            elif column.axes:
                places -= 1
            elif reason := _repetition(view := _by_group(column), kept, counter, database, spec.max_redundancy):
                dropped[column.name] = reason
            else:
                kept.append(view)
                places -= 1
    if len(dropped) == len(columns):
        raise OptionError(
            f"Selection keeps no column: the best information gain is {gains.iloc[0]:.3g}. "
            "Lower select_min_gain, or fit without selection."
        )
    return dropped


def _by_group(column: ColumnMap) -> View:
    slots = slots_of(column)
    return View(slots, resolve(column, [slots], "prior"))


def _repetition(view: View, kept: Sequence[View], counter: RowCounter, database: Session, most: float) -> str | None:
    if not kept or most == 1:
        return None
    database.register(joint=joint_counts(counter, [(view, other) for other in kept]))
    nearest = database.query("score/redundancy").slice(0, 1).to_pylist()[0]
    if nearest["share"] <= most:
        return None
    return f"It repeats {kept[nearest['pair']].slots.column!r}, which tells {nearest['share']:.0%} of its entropy."
