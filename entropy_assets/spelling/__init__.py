"""The ways in which one number, date, level or missing value may be written."""

from entropy_assets.spelling.letters import capitals, rewritten_by
from entropy_assets.spelling.levels import (
    BLANKS,
    NO_BREAK_SPACE,
    NUMERIC,
    TEXT,
    ValueType,
    in_form,
    loose,
    loose_spellings,
    lowered,
    marker_spellings,
    name_key,
    places_in,
    spelled,
    spelled_options,
    unified,
    value_label,
)
from entropy_assets.spelling.numbers import (
    EXACT_IN_A_DOUBLE,
    NEARLY_ALL,
    PLAIN,
    Number,
    as_printed,
    if_plain,
    plain,
    plain_list,
    whole_if_possible,
)
