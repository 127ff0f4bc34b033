"""Plain data: the options, the map, and the plan that it compiles to."""

from entropy_assets.model.entropy_map import EntropyMap
from entropy_assets.model.groups import (
    Axis,
    Candidate,
    ColumnMap,
    Evidence,
    Group,
    Merge,
    Record,
    Spread,
)
from entropy_assets.model.labels import interval_label, levels_label, rule_label, span_label
from entropy_assets.model.limits import DriftLimits
from entropy_assets.model.options import Options, refuse_repeats
from entropy_assets.model.plan import FoldMaps, Imputation, Lookup, resolve, slots_of
from entropy_assets.model.population import SPLIT_COLUMN, SPLITS, Dates, Entities
from entropy_assets.model.slots import (
    FIRST_SPECIAL,
    MISSING,
    UNSEEN,
    Slots,
    places_among,
    strides_of,
)
from entropy_assets.model.spec import (
    MOST_CATEGORIES,
    UNNAMED_ENTITY,
    ColumnSpec,
    Kind,
    Reading,
    Spec,
)
from entropy_assets.model.stamps import (
    STAMP,
    STAMP_BESIDE_FILES,
    STAMP_COLUMN,
    STAMP_IN_FILE,
    EncodeReport,
)
from entropy_assets.model.window import Window
from entropy_assets.model.written import Written
