"""What a validator should look at first."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from entropy_assets.checks import CheckReport
from entropy_assets.database import tuned
from entropy_assets.fitting.evidence import WARNINGS
from entropy_assets.fitting.targets import is_plain
from entropy_assets.measure import ColumnSummary
from entropy_assets.model import SAW_LABELS, EntropyMap, Group

_CONCERNS = {
    "likely leak": "These nearly determine the target. Confirm that each is known beforehand",
    "new values": "The batch holds levels or missing values that the fit never met",
    "identifier": "These look like identifiers",
    "pure group": "These have a group of one class only, whose value rests on smoothing",
    "small group": f"These have a group of under {tuned.small_share:.0%} of the rows",
    "equal entropies": "Entropy is the only output, and cannot tell some of their groups apart",
    "frozen": "Their groups were frozen, and have seen the labels of the rows that chose them. "
    "Judge them on other rows",
    "no reason": "These are overridden with no reason given",
}


class Concern(NamedTuple):
    text: str
    columns: Sequence[str] = ()


def is_pure(group: Group) -> bool:
    return sum(map(bool, group.counts)) == 1


def marks_of(emap: EntropyMap, summary: ColumnSummary, is_new: bool) -> list[str]:
    """A column's concerns, in a word or two each. `is_new` says that a batch has new values."""
    column, evidence = summary.column, summary.column.evidence
    rules = emap.spec.columns.get(column.name)
    shares = [own["share"] for own in summary.figures.values()]
    # A model smooths such groups, and never takes their own rates.
    is_fine = emap.spec.model and not emap.spec.preset and column.has_blind_groups
    holds = {
        "likely leak": evidence and evidence.likely_leak,
        "new values": is_new,
        "identifier": evidence and evidence.identifier,
        "pure group": not (is_fine or emap.continuous) and any(map(is_pure, column.groups)),
        "small group": not is_fine
        and any(0 < share < tuned.small_share - 1e-12 for share in shares),
        "equal entropies": summary.lookalikes and emap.spec.outputs == ("entropy",),
        "frozen": rules and SAW_LABELS in (rules.reason or ""),
        "no reason": rules and not rules.reason,
    }
    return [mark for mark in _CONCERNS if holds[mark]]


def concerns(
    emap: EntropyMap, checks: CheckReport, marks: Mapping[str, Sequence[Any]]
) -> Iterator[Concern]:
    for result in checks.results:
        if not result.success:
            verdict = "failed" if result.blocking else "warns"
            yield Concern(f"A check of the {result.subject} {verdict}: {result.message}.")
    is_chosen = emap.spec.positive is not None or is_plain(emap.classes)
    if emap.continuous and emap.continuous.huge_rows:
        yield Concern(emap.continuous.on_huge_values)
    if emap.is_binary and not is_chosen:
        yield Concern(
            f"The positive class is {emap.positive} only because it comes last in order. "
            "If the other one is the event, set positive."
        )
    for mark, text in _CONCERNS.items():
        if columns := [name for name, own in marks.items() if mark in own]:
            yield Concern(f"{text}:", columns)
    for note in WARNINGS:
        if columns := [c.name for c in emap.columns if c.evidence and note in c.evidence.notes]:
            yield Concern(note, columns)
