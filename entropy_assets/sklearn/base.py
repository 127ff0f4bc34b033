"""What the estimators share: their parameters, and X and y as one table with its options."""

import inspect
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_array, column_or_1d, validate_data

from entropy_assets import core
from entropy_assets.errors import DataError, OptionError, suggestion
from entropy_assets.model import PRESETS, UNNAMED_ENTITY, EntropyMap, Spec

# The target arrives as `y`. None stands for an option that is not given: scikit-learn allows no
# dict as a default, and any other default would win over a preset.
OPTIONS = {
    name: field.default
    for name, field in Spec.model_fields.items()
    if name not in ("target", "model")
} | dict.fromkeys(["columns", *(name for preset in PRESETS.values() for name in preset)])
_OPTION_OF = {"y": "target", "sample_weight": "weight", "groups": "entity"}


def taking(defaults: Mapping[str, Any]) -> Callable[..., None]:
    """A constructor that stores these parameters. scikit-learn finds them in its signature."""

    def construct(self: Any, **options: Any) -> None:
        for name in options.keys() - defaults.keys():
            hint = (
                "Pass the target to fit, as y." if name == "target" else suggestion(name, defaults)
            )
            raise OptionError(f"Unknown option {name!r}. {hint}")
        for name, default in defaults.items():
            setattr(self, name, options.get(name, default))

    own = inspect.Parameter("self", inspect.Parameter.POSITIONAL_OR_KEYWORD)
    keywords = (
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default)
        for name, default in defaults.items()
    )
    construct.__signature__ = inspect.Signature([own, *keywords])  # type: ignore[attr-defined]
    return construct


class Estimator(BaseEstimator):
    entropy_map_: EntropyMap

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
            raise DataError(
                f"{type(self).__name__} requires y to be passed, but the target y is None."
            )
        frame = self._frame(X, reset=True)
        options = {name: own for name in OPTIONS if (own := getattr(self, name)) is not None}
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
            core.refuse_unpaired(X, values, len(frame), argument)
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
                    "for a splitter alone, call set_fit_request(groups=False) on the estimator."
                )
            frame, options[option] = frame.assign(**{name: column}), name
        return frame, Spec(**options)
