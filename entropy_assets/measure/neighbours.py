"""Mutual information from nearest neighbours.

Ross (2014) for a class, and Kraskov et al. (2004) for a number. In one dimension a sort takes the
place of a search tree.
"""

from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import pandas as pd
import scipy

_JITTER = 1e-10
_JITTER_FOR_EACH_ROW = 1e-12  # among many ties, so that a double can still tell them apart
_VALUES_PROBED = 1000


def information_of(
    columns: Iterable[tuple[np.ndarray, bool]],
    target: np.ndarray,
    *,
    discrete_target: bool,
    neighbours: int = 3,
    random: np.random.RandomState | None = None,
    threads: int = 1,
) -> np.ndarray:
    """In nats, for columns given as (values, whether discrete). NaN is missing."""
    listed = list(columns)
    random = random or np.random.RandomState(0)
    # Ties are broken by tiny noise, drawn as scikit-learn draws it: the same seed, the same result.
    noise = iter(
        random.standard_normal((len(target), sum(not discrete for _, discrete in listed))).T
    )
    jobs = [(values, None if discrete else next(noise)) for values, discrete in listed]
    y = (
        _codes(target)
        if discrete_target
        else _jittered(target, random.standard_normal(len(target)))
    )

    with_discrete = _plug_in if discrete_target else lambda codes, y: _ross(y, codes, neighbours)
    with_continuous = partial(_ross if discrete_target else _kraskov, neighbours=neighbours)

    def one(job: tuple[np.ndarray, np.ndarray | None]) -> float:
        values, column_noise = job
        if column_noise is None or np.fmin.reduce(values) == np.fmax.reduce(values):
            return with_discrete(_codes(values), y)
        present = ~np.isnan(values)
        if present.all():
            return with_continuous(_jittered(values, column_noise), y)
        # I(X; Y) = I(missing; Y) + P(present) × I(X; Y given present)
        of_missing = with_discrete(present.astype(np.uint8), y)
        if not present.any():
            return 0.0
        observed = _jittered(values[present], column_noise[present])
        return of_missing + present.mean() * with_continuous(observed, y[present])

    with ThreadPoolExecutor(threads) as pool:
        return np.array(list(pool.map(one, jobs)), dtype=np.float64)


def _codes(values: np.ndarray) -> np.ndarray:
    codes, found = pd.factorize(values, use_na_sentinel=False)
    return codes.astype(np.min_scalar_type(len(found)))


def _jittered(values: np.ndarray, noise: np.ndarray) -> np.ndarray:
    if np.isinf(values).any():
        finite = values[np.isfinite(values)]
        values = np.clip(values, finite.min(), finite.max()) if len(finite) else np.sign(values)
    spread = values.std()
    scaled = values / (spread if spread > 10 * np.finfo(float).eps else 1)
    probe = scaled[:: max(len(scaled) // _VALUES_PROBED, 1)]
    if 10 * len(np.unique(probe)) < 9 * len(probe):
        return scaled - scaled.mean() + max(_JITTER, _JITTER_FOR_EACH_ROW * len(scaled)) * noise
    return scaled + _JITTER * max(1, np.abs(scaled).mean()) * noise


def _plug_in(a: np.ndarray, b: np.ndarray) -> float:
    width = int(b.max()) + 1
    cells, n = np.unique(a.astype(np.int64) * width + b, return_counts=True)
    expected = np.bincount(a)[cells // width] * np.bincount(b)[cells % width].astype(float) / len(a)
    return max(float(n @ np.log(n / expected)) / len(a), 0.0)


def _ross(x: np.ndarray, codes: np.ndarray, neighbours: int) -> float:
    sizes = np.bincount(codes)
    if (sizes == 1).any():  # a class of one row has no neighbour
        paired = sizes[codes] > 1
        x, codes, sizes = x[paired], codes[paired], np.where(sizes > 1, sizes, 0)
    if not len(x):
        return 0.0
    order = np.argsort(x)
    ordered = x[order]
    by_class = np.argsort(codes[order], kind="stable")
    radii = np.empty(len(x))
    sizes = sizes[sizes > 0]
    used = np.minimum(neighbours, sizes - 1)
    for members, k in zip(np.split(by_class, np.cumsum(sizes)[:-1]), used, strict=True):
        radii[members] = _distance_to_neighbour(ordered[members], int(k))
    within_classes = sizes @ (scipy.special.digamma(used) - scipy.special.digamma(sizes)) / len(x)
    return max(
        float(
            scipy.special.digamma(len(x))
            + within_classes
            - _mean_digamma(_closer_than(ordered, radii))
        ),
        0.0,
    )


def _kraskov(x: np.ndarray, y: np.ndarray, neighbours: int) -> float:
    if len(x) <= neighbours:
        return 0.0
    by_x = np.argsort(x)
    points = np.column_stack([x[by_x], y[by_x]])
    tree = scipy.spatial.cKDTree(points, compact_nodes=False, balanced_tree=False)
    radii = np.empty(len(x))
    # Asking in the tree's own order keeps the search in cache.
    radii[tree.indices] = tree.query(
        points.take(tree.indices, axis=0), k=[neighbours + 1], p=np.inf
    )[0][:, 0]
    by_y = np.argsort(y[by_x])
    in_x, in_y = _closer_than(x[by_x], radii), _closer_than(points[by_y, 1], radii[by_y])
    return max(
        float(
            scipy.special.digamma(len(x))
            + scipy.special.digamma(neighbours)
            - _mean_digamma(in_x)
            - _mean_digamma(in_y)
        ),
        0.0,
    )


def _distance_to_neighbour(ordered: np.ndarray, k: int) -> np.ndarray:
    """The k nearest are a run of sorted values: the best of the k + 1 that hold the point."""
    padded = np.concatenate([np.full(k, -np.inf), ordered, np.full(k, np.inf)])
    best = np.full(len(ordered), np.inf)
    for start in range(k + 1):
        low, high = (
            padded[start : start + len(ordered)],
            padded[start + k : start + k + len(ordered)],
        )
        # In one expression, mypy takes minutes over NumPy's overloads.
        below, above = ordered - low, high - ordered
        reach: np.ndarray = np.maximum(below, above)
        np.minimum(best, reach, out=best)
    return best


def _closer_than(ordered: np.ndarray, radii: np.ndarray) -> np.ndarray:
    """How many values lie strictly within each value's radius, itself included."""
    padded = np.concatenate([[-np.inf], ordered, [np.inf]])
    high = np.searchsorted(ordered, ordered + radii)
    low = np.searchsorted(ordered, ordered - radii, "right")
    # The neighbour that set a radius lies on it, where a sum and a difference may round apart.
    high += (padded[high + 1] - ordered < radii).astype(np.intp) - (padded[high] - ordered >= radii)
    low -= (ordered - padded[low] < radii).astype(np.intp) - (ordered - padded[low + 1] >= radii)
    return np.maximum(high - low, 1)


def _mean_digamma(counts: np.ndarray) -> float:
    frequencies = np.bincount(counts)[1:]
    return float(frequencies @ scipy.special.digamma(np.arange(1, len(frequencies) + 1))) / len(
        counts
    )
