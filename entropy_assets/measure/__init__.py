"""What a finished map tells: information, ranking, intervals, drift, stability, differences."""

from entropy_assets.measure.amounts import question_about_range, range_of, ranks_of_range
from entropy_assets.measure.diff import diff_by_column, diff_maps
from entropy_assets.measure.drift import (
    Drift,
    Stretches,
    clear_psi,
    gains_out_of_time,
    measure_drift,
    rows_of_an_entity,
    strata_of_batch,
)
from entropy_assets.measure.maps import (
    ColumnSummary,
    class_shifts,
    information,
    mean_shift,
    rank_map,
    summarise,
)
from entropy_assets.measure.neighbours import information_of
from entropy_assets.measure.stability import (
    PERIODS,
    Calendar,
    Stability,
    calendar_of,
    measure_stability,
)
