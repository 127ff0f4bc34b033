"""The scorecard as a scikit-learn classifier."""

from typing import Any, Self

import numpy as np
from sklearn.base import ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted

from entropy_assets import api, core
from entropy_assets.errors import DataError
from entropy_assets.model import Scaling, Spec
from entropy_assets.progress import log
from entropy_assets.sklearn.base import OPTIONS, Estimator, taking


class EntropyClassifier(ClassifierMixin, Estimator):
    __doc__ = f"""A scorecard: a penalised logistic regression whose points sit on groups of values.

Missing values, text and unseen levels need no preparation. `keys`, `entity`, `time`, `carry`,
`weight` and `frequency` name columns of X that are no features. As scikit-learn has it, `positive`
is by default the last of `classes_`.

Parameters, as keywords:
{Scaling.documented()}
{Spec.documented(without=["target", "model"])}

Attributes:
    scorecard_: Once fitted, the `Scorecard`, with its points, reasons and SQL.
    entropy_map_: Its `EntropyMap`.
    classes_: The classes, in the order of `predict_proba`.
"""

    __init__ = taking(OPTIONS | dict(Scaling()))

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """`sample_weight` is each row's sampling weight, and `groups` its entity."""
        frame, spec = self._labelled(X, y, sample_weight, groups)
        labels = frame[spec.target].infer_objects()
        if labels.isna().any():
            raise DataError("y contains NaN. Leave out the rows that have no class.")
        check_classification_targets(labels := np.asarray(labels))
        self.classes_ = np.unique(labels)
        if spec.target_kind == "auto":
            spec = spec.updated(target_kind="classes")
        if is_unsaid := spec.positive is None:
            spec = spec.updated(positive=self.classes_[-1])
        scaling = {name: getattr(self, name) for name in Scaling.model_fields}
        self.scorecard_ = api.fit_scorecard(frame, spec, **scaling)
        self.entropy_map_ = self.scorecard_.emap
        if is_unsaid and len(self.classes_) == 2 and not core.is_plain(self.entropy_map_.classes):
            log.warning(
                "In scorecard_, a higher score means less of %r, since it is the last class. "
                "If the other one is the bad outcome, set positive.",
                self.scorecard_.positive,
            )
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        card = self.scorecard_
        found = card.outputs(self._frame(X, reset=False), reasons=0)
        if card.points.is_binary:
            own = found["probability"].to_numpy()
            shares = [own if name == card.positive else 1 - own for name in card.emap.classes]
        else:
            shares = [found[name].to_numpy() for name in found]
        # A class whose rows all had a weight of 0 is not the map's, and takes the last place.
        places = card.emap.places_of(self.classes_.tolist())
        return np.column_stack([*shares, np.zeros(len(found))])[:, places]

    def predict(self, X: Any) -> np.ndarray:
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]
