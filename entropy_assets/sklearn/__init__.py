"""The encoder and the scorecard, as scikit-learn estimators."""

from entropy_assets.sklearn.classifier import EntropyClassifier
from entropy_assets.sklearn.encoder import EntropyEncoder

__all__ = ["EntropyClassifier", "EntropyEncoder"]
