"""What the charts share: scales of shares and of amounts, and text that fits."""

from collections.abc import Sequence
from textwrap import wrap
from typing import NamedTuple

import numpy as np
from rich.cells import cell_len

_STEPS = [unit * power for power in (1e-5, 1e-4, 1e-3, 0.01, 0.1) for unit in (1, 2, 5)]
_MOST_STEPS = 5
_UNITS = ((1e9, "bn"), (1e6, "M"), (1e3, "k"))


class Scale(NamedTuple):
    """From `bottom` at `height` up to `top` at 0. `ticks` are labels, with their places."""

    bottom: float
    top: float
    height: int
    ticks: list[tuple[str, int]]

    def y(self, value: float) -> float:
        return round(self.height * (self.top - value) / (self.top - self.bottom), 1)


def scale_to(highest: float, height: int) -> Scale:
    """Of shares, from 0."""
    step = next(own for own in _STEPS if _MOST_STEPS * own >= highest - 1e-9)
    shares = np.arange(max(np.ceil(highest / step - 1e-9), 1) + 1) * step
    return _scale(shares, [f"{100 * own:.3g}%" for own in shares], height)


def scale_over(means: Sequence[float], height: int) -> Scale:
    """Of amounts, from a round one below the least."""
    least, greatest = min(means), max(means)
    rough = ((greatest - least) or abs(least) or 1) / (_MOST_STEPS - 1)
    power = 10 ** np.floor(np.log10(rough))
    step = next(unit * power for unit in (1, 2, 5, 10) if unit * power >= rough)
    first = np.floor(least / step)
    amounts = np.arange(first, max(np.ceil(greatest / step), first + 1) + 1) * step + 0.0
    unit, letter = next((own for own in _UNITS if step >= own[0] / 10), (1, ""))
    return _scale(amounts, [f"{own / unit:.7g}{letter * bool(own)}" for own in amounts], height)


def _scale(values: np.ndarray, labels: Sequence[str], height: int) -> Scale:
    scale = Scale(float(values[0]), float(values[-1]), height, [])
    places = (round(scale.y(own)) for own in values.tolist())
    return scale._replace(ticks=list(zip(labels, places, strict=True)))


def fitted(text: str, letters: int, lines: int = 1) -> list[str]:
    """Broken into lines as wide as so many Latin letters, and cut short if there are too many."""
    width = max(letters * len(text) // max(cell_len(text), 1), 2)
    broken = wrap(text, width, break_on_hyphens=False) or [""]
    if len(broken) <= lines:
        return broken
    last = text if lines == 1 else broken[lines - 1]
    return [*broken[: lines - 1], last[: width - 1] + "…"]
