"""The method in plain NumPy and SciPy, written from its definition. It imports nothing from the package."""

from itertools import combinations, pairwise

import numpy as np
from scipy import stats


def table_of(values, y):
    """Class counts for each distinct value, in sorted order."""
    distinct, rows = np.unique(values, return_inverse=True)
    counts = np.zeros((len(distinct), y.max() + 1))
    np.add.at(counts, (rows, y), 1)
    return distinct, counts


def shares(counts, totals, smoothing):
    return (counts + smoothing * totals / totals.sum()) / (counts.sum() + smoothing)


def weight_of_evidence(counts, totals, smoothing, positive):
    """ln P(group | class) − ln P(group | the rest), by Bayes' rule from the smoothed shares."""
    p, q = shares(counts, totals, smoothing)[positive], totals[positive] / totals.sum()
    return np.log(p / q) - np.log((1 - p) / (1 - q))


def pearson(a, b):
    table = np.array([a, b])
    result = stats.chi2_contingency(table[:, table.sum(axis=0) > 0], correction=False)
    return result.statistic, result.pvalue


def merged_levels(counts, alpha, ordered=False):
    """Rounds in which groups that are alike, and each other's likeliest partner, merge. Dense tables only."""
    groups = [[level] for level in range(len(counts))]
    while len(groups) > 2:
        pairs = pairwise(range(len(groups))) if ordered else combinations(range(len(groups)), 2)
        p = {
            (a, b): pearson(counts[groups[a]].sum(0), counts[groups[b]].sum(0))[1] for a, b in pairs
        }
        alike = sorted((pair for pair in p if p[pair] > alpha), key=p.get, reverse=True)
        mutual = [
            pair
            for at, pair in enumerate(alike)
            if not any({*pair} & {*other} for other in alike[:at])
        ]
        if not mutual:
            break
        for a, b in mutual:
            groups[a], groups[b] = groups[a] + groups[b], []
        groups = [group for group in groups if group]
    return {frozenset(group) for group in groups}


def cost_of(counts, stops, penalty):
    pieces = [counts[a:b].sum(0) for a, b in pairwise([0, *stops, len(counts)])]
    return sum(piece.sum() * stats.entropy(piece) + penalty for piece in pieces)


def cheapest_cuts(counts, penalty, max_groups, min_rows, directions=None):
    """The least cost over every way to cut at least once, or None if no way is allowed."""
    costs = []
    for cuts in range(1, max_groups):
        for stops in combinations(range(1, len(counts)), cuts):
            pieces = np.array([counts[a:b].sum(0) for a, b in pairwise([0, *stops, len(counts)])])
            steps = np.diff(pieces[:, -1] / pieces.sum(1))
            if pieces.sum(1).min() >= min_rows and (
                not directions or any((d * steps > 0).all() for d in directions)
            ):
                costs.append(cost_of(counts, stops, penalty))
    return min(costs, default=None)


def documented_penalty(classes, candidates):
    """From docs/method.md, where smoothing leaves the counts as they are."""
    return 0.15 + 0.25 * (classes - 1) + 0.7 * np.log(candidates)
