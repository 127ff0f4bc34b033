"""The method in plain NumPy and SciPy, from its definition, with no import of the package."""

import re
import unicodedata
from itertools import combinations, groupby, pairwise, product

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
    """In rounds, alike groups merge with their likeliest partners. For dense tables only."""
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


def wilson(count, rows):
    return stats.binomtest(int(count), int(rows)).proportion_ci(method="wilson")


def rows_to_add(counts, totals):
    """From docs/method.md: the most whole rows, up to the usual, that stay within the intervals."""
    usual = int(np.ceil(round(2 / (1 - totals.max() / totals.sum()), 6)))
    low, high = np.array([wilson(count, counts.sum()) for count in counts]).T
    within = (
        m
        for m in range(usual, 0, -1)
        if ((low <= shares(counts, totals, m)) & (shares(counts, totals, m) <= high)).all()
    )
    return next(within)


def cost_of(counts, stops, least_share="auto", trend=None):
    """From docs/method.md, for the last class's trend; infinite where that is not allowed."""
    pieces = np.array([counts[a:b].sum(0) for a, b in pairwise([0, *stops, len(counts)])])
    sizes, totals, classes = pieces.sum(1), counts.sum(0), counts.shape[1]
    parts, entropy = sizes / sizes.sum(), sizes.sum() * stats.entropy(totals)
    cost = sizes @ stats.entropy(pieces, axis=1)
    cost += (0.05 * (classes - 1) + np.minimum(0.005 / parts, 1)).sum()
    if not len(stops):
        cost += 0.05 * (classes - 1) + 2
    if least_share == "auto":
        cost += np.maximum(15, np.minimum(0.01 * entropy, 0.5 * sizes))[parts < 0.01].sum()
    elif parts.min() < least_share:
        return np.inf

    steps = np.sign(np.diff(pieces[:, -1] / sizes))
    turns = np.flatnonzero(steps[1:] != steps[:-1]) + 1
    cost += sum(4 + (parts[at] < 0.1) * max(15, 0.05 * entropy) for at in turns)
    directions = tuple(direction for direction, _ in groupby(steps))
    allowed = {
        "ascending": [(1,)],
        "descending": [(-1,)],
        "auto": [(1,), (-1,)],
        "peak": [(1,), (-1,), (1, -1)],
        "valley": [(1,), (-1,), (-1, 1)],
    }
    return cost if not trend or directions in [(), *allowed[trend]] else np.inf


def least_cost(counts, max_groups, **limits):
    """Over every way to cut."""
    ways = (combinations(range(1, len(counts)), cuts) for cuts in range(max_groups))
    return min(cost_of(counts, stops, **limits) for way in ways for stops in way)


def exact_moments(table):
    """The mean and variance of Pearson's statistic over every table with these margins."""
    rows, columns = table.sum(1).astype(int), table.sum(0).astype(int)
    assert len(columns) == 2
    firsts = [c for c in product(*(range(n + 1) for n in rows)) if sum(c) == columns[0]]
    chances = stats.multivariate_hypergeom(rows, columns[0]).pmf(firsts)
    statistics = np.array([pearson(*np.array([first, rows - first]))[0] for first in firsts])
    mean = chances @ statistics
    return mean, chances @ (statistics - mean) ** 2


def independence_p_value(table):
    """Pearson's; with an expected count under 5, the larger of that and the exact moments' one."""
    result = stats.chi2_contingency(table, correction=False)
    if result.expected_freq.min() >= 5:
        return result.pvalue
    mean, variance = exact_moments(table)
    scaled = stats.chi2.sf(2 * result.statistic * mean / variance, 2 * mean**2 / variance)
    return max(result.pvalue, scaled)


def simes(p_values):
    return min(p * len(p_values) / rank for rank, p in enumerate(sorted(p_values), start=1))


def views_of_ordered(x, y):
    """Class counts by value, in fifths, in tails, and missing against present: for few values."""
    present = ~np.isnan(x)
    midranks = (stats.rankdata(x[present]) - 0.5) / present.sum()
    buckets = {
        "fine": x[present],
        "coarse": np.floor(5 * midranks),
        "tails": (midranks > 0.05).astype(int) + (midranks > 0.95),
    }
    views = {name: table_of(bucket, y[present])[1] for name, bucket in buckets.items()}
    return views | {"missing": table_of(present, y)[1]}


def signal_p_value(x, y):
    by_class = (x[(y == own) & ~np.isnan(x)] for own in np.unique(y))
    tests = map(independence_p_value, views_of_ordered(x, y).values())
    return simes([*tests, stats.kruskal(*by_class).pvalue])


def empirical_bayes_strength(buckets, totals, most):
    """The power of two m under which Dirichlet(m × the table's mix) makes the buckets likeliest."""

    def likelihood(m):
        concentration, counts = m * totals / totals.sum(), buckets.astype(int)
        return sum(stats.dirichlet_multinomial.logpmf(n, concentration, n.sum()) for n in counts)

    return max((2**power for power in range(most.bit_length())), key=likelihood)


MARKERS = ["NA", "N/A", "NaN", "NULL", "None", "?", ".", "#N/A", "<NA>", "NaT", "\\N"]


def level_meant(text, levels, markers=MARKERS):
    """From docs/data.md: the level that a text stands for, None for missing, or "unseen"."""

    def key(text):
        # Letter by letter, and İ as i.
        small = unicodedata.normalize("NFC", "".join(letter.lower()[0] for letter in text))
        whole = re.fullmatch(r"(-?[0-9]+)[.,]00?", small)
        return whole[1] if whole else {"true": "1", "false": "0"}.get(small, small)

    text = unicodedata.normalize("NFC", (text or "").strip()).replace("\xa0", " ")
    text = re.sub("\r\n|\r", "\n", text)
    if text in levels:
        return text
    keys = [key(level) for level in levels]
    for known in (keys, [re.sub("^0+(?=[0-9]+$)", "", each) for each in keys]):
        if len(set(known)) == len(known) and key(text) in known:
            return levels[known.index(key(text))]
    absent = ["", *markers, *map(str.lower, markers), *map(str.upper, markers)]
    return None if text in absent else "unseen"
