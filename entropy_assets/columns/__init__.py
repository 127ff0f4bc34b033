"""Cells to typed values."""

from entropy_assets.columns.carried import type_to_keep
from entropy_assets.columns.guessing import mostly_repeat
from entropy_assets.columns.reader import Columns
from entropy_assets.columns.scales import has_own_scale, refuse_new_zone
from entropy_assets.columns.values import Column, Values, as_stored
