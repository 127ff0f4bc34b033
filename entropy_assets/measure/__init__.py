"""What a finished map tells: information, ranking, intervals, drift and differences."""

from entropy_assets.measure.diff import diff_maps
from entropy_assets.measure.drift import Drift, measure_drift
from entropy_assets.measure.maps import ColumnSummary, information, rank_map, summarise
from entropy_assets.measure.neighbours import information_of
