"""A fit from end to end."""

from collections import Counter
from dataclasses import dataclass, field
from datetime import UTC, datetime

from entropy_assets.errors import DataError, listing
from entropy_assets.fitting.assemble import Assembled, assemble, rounded_counts
from entropy_assets.fitting.dealing import dealt_tally, dealt_weights
from entropy_assets.fitting.design import design_of_interactions, measure_design
from entropy_assets.fitting.evidence import warn_of_kept_markers, warn_of_notes
from entropy_assets.fitting.group import Grouped, group_counts
from entropy_assets.fitting.habits import written_in
from entropy_assets.fitting.impute import with_fills
from entropy_assets.fitting.interactions import lay_out_interactions
from entropy_assets.fitting.layout import Layout
from entropy_assets.fitting.overrides import refuse_broken_trends
from entropy_assets.fitting.profile import lay_out_features, question_about
from entropy_assets.fitting.select import columns_to_drop
from entropy_assets.fitting.tallies import count_slots, tabulate
from entropy_assets.fitting.training import Training, with_copies_together
from entropy_assets.measure import gains_out_of_time
from entropy_assets.model import SPLIT_COLUMN, ColumnMap, EntropyMap, FoldMaps, Origin, Spec
from entropy_assets.tables import name_key


@dataclass(frozen=True)
class Fitted:
    emap: EntropyMap
    fold_maps: FoldMaps  # with a window, each ends with the full map, for the rows outside it
    considered: list[ColumnMap] = field(default_factory=list)  # with those that selection dropped
    held_out: dict[str, float] = field(default_factory=dict)  # each one's gain out of fold
    refitted: EntropyMap | None = None  # the folds' map, if `emap` is an earlier release's


def fit(training: Training, layouts: list[Layout] | None = None, *, ranked: bool = False) -> Fitted:
    """`layouts` may come from an earlier profile. `ranked` also measures the gains out of fold."""
    # 1. Survey each column, and lay out its slots and the methods to try.
    spec = training.spec
    if layouts is None:
        questions = [question_about(name, spec) for name in training.features]
        layouts = [layout for layout, _ in lay_out_features(training, questions)]
    training = with_copies_together(training, layouts)
    sample = training.sample

    # 2. Count the rows in the slots, group the counts in SQL, and write the groups down.
    measures = bool(training.entities and training.folds) if spec.selects else ranked
    grouped = _group(training, layouts, held_out=measures)
    features = assemble(grouped)

    # 3. Do the same for interactions. One that was discovered, and then did not split, goes.
    if joint := list(lay_out_interactions(sample, spec, grouped)):
        features += assemble(_group(training, joint, held_out=measures, singles=grouped))
    held_out = {each.name: each.held_out for each in features}
    if spec.selects and not measures:
        held_out = _gains_for_selection(training, features)
    if spec.interactions == "auto":
        features = [each for each in features if each.is_split or not each.counted.layout.axes]

    # 4. Find what `imputed` fills in.
    if "imputed" in spec.outputs:
        features = with_fills(sample, features)
    columns = [feature.variants[0] for feature in features]

    continuous = training.strata.continuous
    steering = {name for name in (spec.time, continuous and spec.target) if name}
    read = {*training.features, *steering}
    timeline, table_rows = training.timeline, training.rows.table.rows
    is_all_counted = table_rows == training.counted_rows + training.unlabelled_rows
    emap = EntropyMap(
        spec=spec,
        classes=training.classes,
        positive=training.positive,
        rows=training.counted_rows,
        counts=rounded_counts(grouped.totals),
        unlabelled_rows=training.unlabelled_rows,
        columns=tuple(columns),
        written=written_in(training.rows, spec, layouts, read),
        dates=timeline.dates(sample) if timeline else None,
        continuous=continuous,
        entities=training.entities,
        table_rows=None if is_all_counted else table_rows,
        origin=Origin(
            data=training.rows.table.origin, fitted=f"{datetime.now(UTC):%Y-%m-%d %H:%M}"
        ),
        spreads={own.slots.column: own.spread for own in layouts if own.spread},
    )

    # 5. Leave out the columns that selection drops.
    if dropped := columns_to_drop(emap, held_out, training):
        kept = tuple(column for column in columns if column.name not in dropped)
        read = {name for column in kept for name in column.sources} | steering
        left = {"columns": kept, "written": written_in(training.rows, spec, layouts, read)}
        emap = emap.model_copy(update={**left, "dropped": dropped})
    _refuse_clashing_names(emap, columns)
    warn_of_notes(emap)
    if training.rows.table.is_text and spec.missing_values is None:
        warn_of_kept_markers(emap)

    # 6. Measure each column on the holdout, which has shaped nothing.
    if timeline and timeline.holdout:
        gains = gains_out_of_time(emap, columns, training.rows, timeline.holdout)
        emap = emap.model_copy(update={"out_of_time": gains})

    # A column with one group is the same constant in training as in scoring.
    fold_maps = {
        each.name: each.variants[1:] + each.variants[: spec.is_windowed]
        for each in features
        if each.is_split and training.folds
    }
    return Fitted(emap, fold_maps, columns, held_out)


def _group(
    training: Training, layouts: list[Layout], *, held_out: bool, singles: Grouped | None = None
) -> Grouped:
    """Interactions come with the `singles` that they are made of."""
    counted, tallies = tabulate(layouts, count_slots(training.sample, layouts))
    design = None
    if singles and singles.design:
        design = design_of_interactions(singles.design, singles.counted, layouts)
    elif training.entities:
        design = measure_design(training, counted)
    weights = training.sample.class_weights
    grouped = group_counts(training, counted, tallies, weights, design, held_out=held_out)
    refuse_broken_trends(grouped, training)
    return grouped


def _gains_for_selection(training: Training, features: list[Assembled]) -> dict[str, float]:
    """By folds that are the same whether or not the rows are to be encoded, and in any order."""
    number = training.spec.folds or Spec().folds
    gains = dict.fromkeys((own.name for own in features), 0.0)
    singles = [own for own in features if not own.counted.layout.axes]
    if training.entities:
        judged, grouped = training.in_folds(number), None
        for part in filter(None, (singles, features[len(singles) :])):
            layouts = [own.counted.layout for own in part]
            grouped = _group(judged, layouts, held_out=True, singles=grouped)
            gains |= {part[col].name: gain for col, gain in grouped.held_out.items()}
    elif split := [own for own in features if own.is_split]:
        layouts = [own.counted.layout for own in split]
        counted, tallies = tabulate(
            layouts, (dealt_tally(own.counted.tally, number) for own in split)
        )
        weights = dealt_weights(training.sample.class_weights, number)
        grouped = group_counts(training, counted, tallies, weights, None, held_out=True)
        gains |= {split[col].name: gain for col, gain in grouped.held_out.items()}
    return {own.name: gains[own.name] * own.is_split for own in features}


def _refuse_clashing_names(emap: EntropyMap, columns: list[ColumnMap]) -> None:
    outputs = [*emap.spec.carried, *emap.feature_names, *emap.constants]
    outputs += [SPLIT_COLUMN] if emap.spec.is_windowed else []
    for names in ([column.name for column in columns], outputs):
        if clashing := [name for name, times in Counter(map(name_key, names)).items() if times > 1]:
            raise DataError(
                f"The encoded table would have two columns named {listing(clashing)}. "
                "Rename one source."
            )
