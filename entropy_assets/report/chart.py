"""A column's groups as an SVG: their sizes, class mixes and entropies."""

from collections.abc import Sequence
from dataclasses import dataclass

from entropy_assets.drafts import write_text
from entropy_assets.files import Location
from entropy_assets.measure import ColumnSummary, information, summarise
from entropy_assets.model import ColumnMap, EntropyMap
from entropy_assets.report.rendering import render

GROUPS_DRAWN = 30
# Okabe and Ito's colours, which most colour-blind readers can tell apart.
_COLOURS = ("#56b4e9", "#e69f00", "#009e73", "#cc79a7", "#0072b2", "#f0e442", "#d55e00", "#555555")
_REST, _POSITIVE = "#b8d8ee", "#d55e00"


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
    groups = summary.column.groups
    largest = {
        group.group for group in sorted(groups, key=lambda group: -group.rows)[:GROUPS_DRAWN]
    }
    colours = [_COLOURS[at % len(_COLOURS)] for at in range(len(emap.classes))]
    if len(emap.classes) == 2:
        colours = [_POSITIVE if name == emap.positive else _REST for name in emap.classes]
    # The positive class is drawn first, so that its shares line up.
    order = sorted(
        range(len(colours)), key=lambda at: len(colours) == 2 and emap.classes[at] != emap.positive
    )
    drawn = [group for group in groups if group.group in largest]
    return Chart(
        render("chart.svg", emap=emap, summary=summary, groups=drawn, colours=colours, order=order)
    )
