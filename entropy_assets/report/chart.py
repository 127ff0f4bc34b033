"""A column's groups as an SVG: sizes as bars, with the rate, mean or class mix of each."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

from entropy_assets.drafts import write_text
from entropy_assets.files import Location
from entropy_assets.measure import ColumnSummary, information, summarise
from entropy_assets.model import ColumnMap, EntropyMap, Group
from entropy_assets.report.axes import Scale, fitted, scale_over, scale_to
from entropy_assets.report.rendering import render
from entropy_assets.spelling import value_label

GROUPS_DRAWN = 40
_WIDTH, _HEIGHT = 520, 150
_LETTERS_IN_A_LINE = 74
_LINES_OF_A_LABEL = 4
_LETTERS_OF_A_CLASS = 18


@dataclass(frozen=True, repr=False)
class Chart:
    """Shows itself in a notebook."""

    svg: str

    def save(self, path: Location) -> None:
        write_text(path, self.svg)

    def _repr_svg_(self) -> str:
        return self.svg


def charts_of(emap: EntropyMap, columns: Sequence[ColumnMap]) -> list[Chart]:
    return [chart_of(emap, summary) for summary in summarise(emap, columns)]


def charts_of_strongest(emap: EntropyMap, most: int) -> list[Chart]:
    strongest = information(emap.columns, 1)["information_gain"].nlargest(most).index
    return charts_of(emap, [emap.columns[col] for col in strongest])


def chart_of(emap: EntropyMap, summary: ColumnSummary) -> Chart:
    column, has_dots = summary.column, emap.is_binary or emap.continuous
    largest = sorted(column.groups, key=lambda group: -group.rows)[:GROUPS_DRAWN]
    numbers = {group.group for group in largest}
    groups = [group for group in column.groups if group.group in numbers]
    # Cuts stand between the bars, and any other group is named below the chart.
    cuts = column.cuts if len(groups) == len(column.groups) else None
    named = [group for group in groups if cuts is None or group.group <= 0]
    is_ordered = column.cuts is not None or bool(column.evidence and column.evidence.ordered)
    positive = fitted(emap.positive, _LETTERS_OF_A_CLASS)[0]
    target = fitted(emap.spec.target or "", _LETTERS_OF_A_CLASS)[0]
    dots, whole, levels = _dots(emap, summary, groups)
    svg = render(
        "chart.svg",
        emap=emap,
        summary=summary,
        groups=groups,
        width=_WIDTH,
        title=fitted(column.name, _LETTERS_IN_A_LINE * 3 // 4)[0],
        level=f"mean of {target}" if emap.continuous else f"share of {positive}",
        classes=[] if has_dots else [fitted(own, _LETTERS_OF_A_CLASS)[0] for own in emap.classes],
        sizes=scale_to(
            max(summary.figures[number]["share"] for number in numbers),
            _HEIGHT if has_dots else _HEIGHT // 2,
        ),
        dots=dots,
        whole=whole,
        levels=levels,
        is_ordered=is_ordered,
        cuts=[value_label(cut, column.type) for cut in cuts or ()],
        names=[
            (group.group, fitted(group.label, _LETTERS_IN_A_LINE, _LINES_OF_A_LABEL))
            for group in named
        ],
    )
    return Chart(svg)


def _dots(
    emap: EntropyMap, summary: ColumnSummary, groups: Sequence[Group]
) -> tuple[dict[int, list[float]], float, Scale]:
    """Each group's rate or mean, between the ends of its interval; the table's; and their scale."""
    name = "mean" if emap.continuous else "share"
    dots = {
        own.group: [ends[f"{name}_low"], ends[name], ends[f"{name}_high"]]
        for own in groups
        if (ends := summary.intervals.get(own.group))
    }
    if (whole := emap.whole.mean) is not None:
        return dots, whole, scale_over([whole, *chain(*dots.values())], _HEIGHT)
    whole = emap.counts[emap.classes.index(emap.positive)] / sum(emap.counts)
    return dots, whole, scale_to(max(chain([0], *dots.values())), _HEIGHT)


def batch_chart(name: str, shifts: Sequence[Mapping[str, Any]]) -> str:
    """Each group's share at fit beside its share of the batch."""
    drawn = shifts[:GROUPS_DRAWN]
    shares = scale_to(max(max(own["share"], own["new_share"]) for own in drawn), _HEIGHT * 2 // 3)
    return render(
        "batch.svg", name=name, shifts=drawn, groups=len(shifts), shares=shares, width=_WIDTH
    )
