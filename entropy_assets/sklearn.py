"""The encoder as a scikit-learn transformer."""

import inspect
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_array, check_is_fitted, column_or_1d, validate_data

from entropy_assets import api, core
from entropy_assets.core.batches import refuse_unpaired
from entropy_assets.errors import DataError, OptionError, suggestion
from entropy_assets.model import PRESETS, UNNAMED_ENTITY, Spec

# The target arrives as `y`. None stands for an option that is not given: scikit-learn allows no
# dict as a default, and any other default would win over a preset.
_DEFAULTS = {
    name: field.default for name, field in Spec.model_fields.items() if name != "target"
} | dict.fromkeys(["columns", *(name for preset in PRESETS.values() for name in preset)])
_OPTION_OF = {"y": "target", "sample_weight": "weight", "groups": "entity"}


class EntropyEncoder(TransformerMixin, BaseEstimator):
    __doc__ = f"""Replaces each value by the entropy and weight of evidence of its group.

Missing values, text and unseen levels need no preparation. `fit_transform` encodes out of fold,
so it differs from `fit(X, y).transform(X)`, which lets each row see its own label: train models
on the first. `keys`, `entity`, `time`, `carry`, `weight` and `frequency` name columns of X that
are no features, and are not in the output. Nor are `entropy_split` and the column of `stamp`.

Parameters, as keywords:
{Spec.documented(without=["target"])}

Attributes:
    entropy_map_: Once fitted, the `EntropyMap`.
"""

    def __init__(self, **options: Any) -> None:
        for name in options.keys() - _DEFAULTS.keys():
            hint = (
                "Pass the target to fit, as y." if name == "target" else suggestion(name, _DEFAULTS)
            )
            raise OptionError(f"Unknown option {name!r}. {hint}")
        for name, default in _DEFAULTS.items():
            setattr(self, name, options.get(name, default))

    # scikit-learn finds an estimator's parameters in this signature.
    __init__.__signature__ = inspect.Signature(  # type: ignore[attr-defined]
        [
            inspect.Parameter("self", inspect.Parameter.POSITIONAL_OR_KEYWORD),
            *(
                inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=d)
                for name, d in _DEFAULTS.items()
            ),
        ]
    )

    def get_metadata_routing(self) -> Any:
        """Like a splitter, it takes routed groups unasked, unless it has an entity.

        Keys may or may not name the customer, so with them scikit-learn asks the user.
        """
        routing, options = super().get_metadata_routing(), self.get_params()
        entity, keys = (
            options[own] is not None and len(options[own]) for own in ("entity", "keys")
        )
        if routing.fit.requests["groups"] is None and (entity or not keys):
            routing.fit.add_request(param="groups", alias=not entity)
        return routing

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Group each column of X against the classes y.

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

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = tags.input_tags.categorical = True
        tags.target_tags.required = True
        return tags

    def _input_names(self) -> list[str]:
        return list(
            getattr(self, "feature_names_in_", [f"x{at}" for at in range(self.n_features_in_)])
        )

    def _frame(self, X: Any, *, reset: bool) -> pd.DataFrame:
        if hasattr(X, "to_pandas") and hasattr(X, "schema"):
            X = core.exactly_as_pandas(X)
        elif hasattr(X, "to_pandas"):
            X = X.to_pandas()
        if isinstance(X, pd.DataFrame) and any(isinstance(name, str) for name in X.columns):
            X = X.rename(columns=str)  # scikit-learn refuses names of mixed types
        if not isinstance(X, pd.DataFrame):
            X = np.array(X, dtype=object) if isinstance(X, list) else X
            X = check_array(X, dtype=None, ensure_all_finite=False, estimator=self)
        elif not reset and hasattr(self, "feature_names_in_"):
            # New rows need no weight, and their keys are not part of the output.
            spec, fitted = self.entropy_map_.spec, list(self.feature_names_in_)
            absent = [name for _, name in spec.roles() if name in fitted and name not in X]
            if (
                absent
                and len(X.columns) + len(absent) == len(fitted)
                and set(X.columns) <= set(fitted)
            ):
                X = X.reindex(columns=fitted)
        try:
            validate_data(self, X, reset=reset, skip_check_array=True)
        except ValueError as error:
            raise DataError(str(error)) from error
        return pd.DataFrame(X, copy=False).set_axis(self._input_names(), axis=1)

    def _labelled(
        self, X: Any, y: Any, sample_weight: Any, groups: Any
    ) -> tuple[pd.DataFrame, Spec]:
        """X with each array that goes with it as one more column, named for its option."""
        if y is None:
            raise DataError("EntropyEncoder requires y to be passed, but the target y is None.")
        frame = self._frame(X, reset=True)
        options = {name: value for name, value in self.get_params().items() if value is not None}
        given = {"y": y, "sample_weight": sample_weight, "groups": groups}
        for argument, values in given.items():
            if values is None:
                continue
            option = _OPTION_OF[argument]
            if len(options.get(option, ())):
                raise OptionError(f"Both {argument} and the option {option} are given. Keep one.")
            values = values if isinstance(values, pd.Series | pd.DataFrame) else np.asarray(values)
            if argument == "sample_weight" and not values.ndim:
                values = np.full(len(frame), values)
            if argument != "y" and (not values.ndim or values.size != len(values)):
                raise DataError(
                    f"{argument} must hold one value for each row. To name columns, set {option}."
                )
            refuse_unpaired(X, values, len(frame), argument)
            is_named = isinstance(values, pd.Series) and isinstance(values.name, str)
            name = values.name if is_named else UNNAMED_ENTITY if option == "entity" else option
            while name.lower() in (own.lower() for own in frame.columns):
                name += "_"
            column = (
                values.array if isinstance(values, pd.Series) else column_or_1d(values, warn=True)
            )
            if argument == "groups" and len(pd.unique(column)) < options.get("folds", 0):
                raise DataError(
                    f"groups has fewer values than the {options['folds']} folds. If they are meant "
                    "for a splitter alone, call set_fit_request(groups=False) on the encoder."
                )
            frame, options[option] = frame.assign(**{name: column}), name
        return frame, Spec(**options)

    def _features(self, encoded: pd.DataFrame) -> Any:
        features = encoded[self.entropy_map_.feature_names]
        # Imputed text and dates have no place in an array of floats.
        numeric = all(pd.api.types.is_numeric_dtype(dtype) for dtype in features.dtypes)
        return features.to_numpy(np.float64) if numeric else features
