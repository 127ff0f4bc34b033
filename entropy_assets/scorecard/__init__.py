"""An additive model whose points sit on the groups of an entropy map."""

from entropy_assets.scorecard.card import DEFAULT_REASONS, Scorecard, is_card
from entropy_assets.scorecard.comparing import compare
from entropy_assets.scorecard.evaluation import Evaluation
from entropy_assets.scorecard.fit import fit_card, fit_card_on_map
