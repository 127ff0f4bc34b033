"""The encoder as a scikit-learn transformer."""

from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import TransformerMixin
from sklearn.utils.validation import check_is_fitted

from entropy_assets import api
from entropy_assets.errors import OptionError
from entropy_assets.model import Spec
from entropy_assets.sklearn.base import OPTIONS, Estimator, taking


class EntropyEncoder(TransformerMixin, Estimator):
    __doc__ = f"""Replaces each value by its group's entropy, and weight of evidence or mean.

Missing values, text and unseen levels need no preparation. `fit_transform` encodes out of fold,
so it differs from `fit(X, y).transform(X)`, which lets each row see its own label: train models
on the first. `keys`, `entity`, `time`, `carry`, `weight` and `frequency` name columns of X that
are no features, and are not in the output. Nor are `entropy_split` and the column of `stamp`.

Parameters, as keywords:
{Spec.documented(without=["target", "model"])}

Attributes:
    entropy_map_: Once fitted, the `EntropyMap`.
"""

    __init__ = taking(OPTIONS)

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Group each column of X against y: classes, or numbers.

        `sample_weight` is each row's sampling weight, and `groups` its entity.
        """
        self.entropy_map_ = api.fit(*self._labelled(X, y, sample_weight, groups))
        return self

    def fit_transform(
        self, X: Any, y: Any = None, sample_weight: Any = None, groups: Any = None
    ) -> Any:
        """Fit, and encode each row with groups that were made without its fold."""
        self.entropy_map_, encoded = api.fit_encode(*self._labelled(X, y, sample_weight, groups))
        return self._features(encoded)

    def transform(self, X: Any) -> Any:
        """Encode new rows with the full map."""
        check_is_fitted(self)
        return self._features(api.encode(self.entropy_map_, self._frame(X, reset=False)))

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        check_is_fitted(self)
        fitted = self._input_names()
        given = fitted if input_features is None else [str(name) for name in input_features]
        if len(given) != len(fitted):
            raise OptionError(
                f"input_features should have length equal to the {len(fitted)} fitted columns."
            )
        if hasattr(self, "feature_names_in_") and given != fitted:
            raise OptionError("input_features is not equal to feature_names_in_.")
        renamed, emap = dict(zip(fitted, given, strict=True)), self.entropy_map_
        names = [
            name
            for c in emap.columns
            for name in emap.output_names(c, "_x_".join(renamed.get(n, n) for n in c.sources))
        ]
        return np.array(names, dtype=object)

    def _features(self, encoded: pd.DataFrame) -> Any:
        features = encoded[self.entropy_map_.feature_names]
        # Imputed text and dates have no place in an array of floats.
        numeric = all(pd.api.types.is_numeric_dtype(dtype) for dtype in features.dtypes)
        return features.to_numpy(np.float64) if numeric else features
