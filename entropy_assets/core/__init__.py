"""The work behind every interface: Python, scikit-learn, the command and Dagster."""

from entropy_assets.batches import (
    Batch,
    check_encoded,
    open_batch,
    refuse_unpaired,
    stacked,
    training_batch,
)
from entropy_assets.core.modelling import check_scores, fit_scorecard
from entropy_assets.core.partitions import load_window
from entropy_assets.core.predicting import (
    Predicted,
    predict_partition,
    predict_source,
    predictions_of,
)
from entropy_assets.core.ranking import ESTIMATORS, rank, rank_fitted
from entropy_assets.core.rebuilding import rebuild
from entropy_assets.core.releasing import ranking_of, release, report_of
from entropy_assets.core.scoring import Partition, Scored, score
from entropy_assets.core.snapshots import Snapshot, Snapshots
from entropy_assets.core.watching import Watched, stability_of, watch
from entropy_assets.engines.opening import ENGINES, Engine, open_rows
from entropy_assets.export import DIALECTS
from entropy_assets.fitting.fit import Fitted, fit
from entropy_assets.fitting.layout import Layout
from entropy_assets.fitting.profile import profile
from entropy_assets.fitting.targets import is_plain
from entropy_assets.fitting.training import Training, prepare
from entropy_assets.measure import PERIODS, diff_by_column
from entropy_assets.tables import exactly_as_pandas, read_published, stamp_of
