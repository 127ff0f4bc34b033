"""Plain data: the options, the map, and the plan that it compiles to."""

from entropy_assets.model.continuous import MOST_CLASSES, Continuous, are_amounts
from entropy_assets.model.documents import loading, read_document
from entropy_assets.model.entropy_map import EntropyMap
from entropy_assets.model.figures import figures_of, means_of, stated_groups
from entropy_assets.model.freezing import SAW_LABELS
from entropy_assets.model.grouping import (
    ANY_OTHER,
    MOST_CATEGORIES,
    PRESETS,
    ColumnSpec,
    FineColumn,
    Leaf,
    Like,
    Quantiles,
    Trend,
)
from entropy_assets.model.groups import (
    Axis,
    Candidate,
    ColumnMap,
    Evidence,
    Group,
    Kind,
    Merge,
    Record,
    Rule,
    Spread,
)
from entropy_assets.model.labels import (
    interval_label,
    labels_in_full,
    levels_label,
    reserved_slots,
    rule_label,
    span_label,
)
from entropy_assets.model.limits import DriftLimits
from entropy_assets.model.options import Options, as_yaml, refuse_repeats
from entropy_assets.model.plan import (
    FoldMaps,
    Imputation,
    Lookup,
    first_rules,
    resolve,
    slots_of,
    sources_of,
)
from entropy_assets.model.population import SPLIT_COLUMN, SPLITS, Dates, Entities, Origin
from entropy_assets.model.reading import Reading
from entropy_assets.model.roles import UNNAMED_ENTITY
from entropy_assets.model.scaling import Comparison, Scaling
from entropy_assets.model.slots import (
    FIRST_SPECIAL,
    MISSING,
    UNSEEN,
    Slots,
    places_among,
    strides_of,
)
from entropy_assets.model.spec import SELECTING, Spec
from entropy_assets.model.stamps import (
    STAMP,
    STAMP_BESIDE_FILES,
    STAMP_COLUMN,
    STAMP_IN_FILE,
    EncodeReport,
)
from entropy_assets.model.versions import FORMAT_VERSION, digest
from entropy_assets.model.window import Window
from entropy_assets.model.written import Written
