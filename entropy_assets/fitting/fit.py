"""A fit from end to end."""

from collections import Counter
from dataclasses import dataclass, field

from entropy_assets.errors import DataError, listing
from entropy_assets.fitting.assemble import assemble, rounded_counts
from entropy_assets.fitting.group import Grouped, group_counts
from entropy_assets.fitting.impute import with_fills
from entropy_assets.fitting.interactions import lay_out_interactions
from entropy_assets.fitting.layout import Layout
from entropy_assets.fitting.profile import lay_out_features, question_about
from entropy_assets.fitting.select import columns_to_drop
from entropy_assets.fitting.tallies import count_slots
from entropy_assets.fitting.training import Training
from entropy_assets.model import ColumnMap, EntropyMap, FoldMaps
from entropy_assets.tables import name_key


@dataclass(frozen=True)
class Fitted:
    emap: EntropyMap
    fold_maps: FoldMaps
    considered: list[ColumnMap] = field(default_factory=list)  # with those that selection dropped
    held_out: dict[str, float] = field(default_factory=dict)  # each one's gain out of fold


def fit(training: Training, layouts: list[Layout] | None = None, *, ranked: bool = False) -> Fitted:
    """`layouts` may come from an earlier profile. `ranked` also measures the gains out of fold."""
    spec, sample = training.spec, training.sample

    # 1. Survey each column, and lay out its slots and the methods to try.
    if layouts is None:
        questions = [question_about(name, spec) for name in training.features]
        layouts = [layout for layout, _ in lay_out_features(sample, spec, questions)]

    # 2. Count the rows in the slots, group the counts in SQL, and write the groups down.
    grouped = _group(training, layouts, ranked)
    features = assemble(grouped)

    # 3. Do the same for interactions. One that was discovered, and then did not split, goes.
    if joint := list(lay_out_interactions(sample, spec, grouped)):
        trees = assemble(_group(training, joint, ranked))
        features += [tree for tree in trees if tree.is_split or spec.interactions != "auto"]

    # 4. Find what `imputed` fills in, and which columns selection drops.
    if "imputed" in spec.outputs:
        features = with_fills(sample, features)
    columns = [feature.variants[0] for feature in features]
    dropped = columns_to_drop(columns, sample, spec) if spec.selects else {}

    kept = tuple(column for column in columns if column.name not in dropped)
    emap = EntropyMap(
        spec=spec,
        classes=training.classes,
        positive=training.positive,
        rows=training.counted_rows,
        counts=rounded_counts(grouped.totals),
        unlabelled_rows=training.unlabelled_rows,
        columns=kept,
        written=training.rows.written().of({name for column in kept for name in column.sources}),
        dropped=dropped,
        spreads={own.slots.column: own.spread for own in layouts if own.spread},
    )
    _refuse_clashing_names(emap, columns)
    # A column with one group is the same constant in training as in scoring.
    fold_maps = {
        each.name: each.variants[1:] for each in features if each.is_split and training.folds
    }
    return Fitted(emap, fold_maps, columns, {each.name: each.held_out for each in features})


def _group(training: Training, layouts: list[Layout], ranked: bool) -> Grouped:
    counted, tallies = count_slots(training.sample, layouts)
    return group_counts(training, counted, tallies, held_out=ranked)


def _refuse_clashing_names(emap: EntropyMap, columns: list[ColumnMap]) -> None:
    outputs = [*emap.spec.keys, emap.spec.target or "", *emap.feature_names, *emap.constants]
    for names in ([column.name for column in columns], outputs):
        if clashing := [name for name, times in Counter(map(name_key, names)).items() if times > 1]:
            raise DataError(
                f"The encoded table would have two columns named {listing(clashing)}. "
                "Rename one source."
            )
