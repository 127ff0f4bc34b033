"""What the charts share: a scale of shares, and text that fits."""

from textwrap import wrap
from typing import NamedTuple

import numpy as np
from rich.cells import cell_len

_STEPS = [unit * power for power in (1e-5, 1e-4, 1e-3, 0.01, 0.1) for unit in (1, 2, 5)]
_MOST_STEPS = 5


class Scale(NamedTuple):
    """From 0 at `height` up to the share `top` at 0. `ticks` are labels, with their places."""

    top: float
    height: int
    ticks: list[tuple[str, int]]

    def y(self, share: float) -> float:
        return round(self.height * (1 - share / self.top), 1)


def scale_to(highest: float, height: int) -> Scale:
    step = next(own for own in _STEPS if _MOST_STEPS * own >= highest - 1e-9)
    shares = np.arange(max(np.ceil(highest / step - 1e-9), 1) + 1) * step
    ticks = [(f"{100 * own:.3g}%", round(height * (1 - own / shares[-1]))) for own in shares]
    return Scale(float(shares[-1]), height, ticks)


def fitted(text: str, letters: int, lines: int = 1) -> list[str]:
    """Broken into lines as wide as so many Latin letters, and cut short if there are too many."""
    width = max(letters * len(text) // max(cell_len(text), 1), 2)
    broken = wrap(text, width, break_on_hyphens=False) or [""]
    if len(broken) <= lines:
        return broken
    last = text if lines == 1 else broken[lines - 1]
    return [*broken[: lines - 1], last[: width - 1] + "…"]
