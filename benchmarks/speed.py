"""Times entropy-assets beside its peers in one run, from frame to frame.

python benchmarks/speed.py [--only WORD] [--plot docs/speed.png]
"""

import argparse
import warnings
from functools import cache, partial

import numpy as np
import pandas as pd
from peers import Fastbinning, Optbinning, OptbinningContinuous, Ours, OursContinuous, TargetEncoded
from sklearn import feature_selection
from timing import best_of_turns
from workloads import mixed

import entropy_assets as ea

TURNS = 15


@cache
def main_table(skewed=False):
    return mixed(1_000_000, skewed=skewed)


@cache
def fitted(encoder, skewed):
    return encoder().fit(main_table(skewed))


def fitting(table):
    return lambda encoder: partial(encoder().fit, table())


def encoding(rows, skewed=False):
    def prepare(encoder):
        return partial(fitted(encoder, skewed).encode, main_table(skewed).drop(columns="y")[:rows])

    return prepare


def mutual_information(name):
    X = np.random.default_rng(0).normal(size=(200_000, 4))
    y = X[:, 0] + X[:, 1] ** 2 + np.random.default_rng(1).normal(size=len(X))
    y = np.digitize(y, [0, 2]) if name == "mutual_info_classif" else y
    return lambda module: partial(getattr(module, name), X, y, n_jobs=2, random_state=0)


# For each job: how to prepare a contender's call, ours, and each peer with its target ratio.
JOBS = {
    "fit, 1M × 30": (fitting(main_table), Ours, {Fastbinning: 5, Optbinning: 20}),
    "encode, 1M × 30": (encoding(None), Ours, {Fastbinning: 3, Optbinning: 10}),
    "encode, skewed levels": (encoding(None, skewed=True), Ours, {Fastbinning: 3}),
    "fit_encode, 1M × 30": (
        lambda encoder: partial(encoder().fit_encode, main_table()),
        Ours,
        {TargetEncoded: 4},
    ),
    "fit, 10,000 × 30": (fitting(lambda: mixed(10_000)), Ours, {Fastbinning: 1, Optbinning: 5}),
    "encode, 10,000 rows": (encoding(10_000), Ours, {Fastbinning: 2}),
    "encode, 100 rows": (encoding(100), Ours, {Fastbinning: 2}),
    "encode, one row": (encoding(1), Ours, {Fastbinning: 2, Optbinning: 2}),
    "fit, 20,000 × 2,000": (
        fitting(lambda: mixed(20_000, 1400, (2, 5, 12, 40, 100) * 120)),
        Ours,
        {Optbinning: 10},
    ),
    "fit, 10 classes": (fitting(lambda: mixed(1_000_000, classes=10)), Ours, {Optbinning: 10}),
    "fit, continuous target": (
        fitting(lambda: mixed(1_000_000, classes=None)),
        OursContinuous,
        {OptbinningContinuous: 20},
    ),
    "fit, 100,000 levels": (
        fitting(lambda: mixed(1_000_000, 0, (100_000,))),
        Ours,
        {Optbinning: 10},
    ),
    "mutual_info_classif": (mutual_information("mutual_info_classif"), ea, {feature_selection: 10}),
    "mutual_info_regression": (
        mutual_information("mutual_info_regression"),
        ea,
        {feature_selection: 3},
    ),
}
NAMES = {
    Fastbinning: "fastbinning",
    Optbinning: "optbinning",
    OptbinningContinuous: "optbinning",
    TargetEncoded: "TargetEncoder",
    feature_selection: "scikit-learn",
}


def plot(results, path):
    import matplotlib.pyplot as plt

    figure, axes = plt.subplots(figsize=(7.5, 0.3 * len(results) + 0.9), layout="constrained")
    bars = axes.barh(results["work"] + "  vs " + results["peer"], results["ratio"], color="#0072b2")
    axes.bar_label(bars, fmt="%.1f×", padding=3)
    axes.set(
        xscale="log", xlim=(0.2, 2 * results["ratio"].max()), xlabel="times faster than the peer"
    )
    axes.xaxis.set_major_formatter("{x:g}")
    axes.axvline(1, color="#555555", linewidth=0.8)
    axes.invert_yaxis()
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(path, dpi=110)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", help="run the jobs whose name holds this")
    parser.add_argument("--plot", help="an image file to draw the ratios in")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    rows = []
    for work, (prepare, ours, peers) in JOBS.items():
        if arguments.only in work:
            own, *others = best_of_turns(*map(prepare, (ours, *peers)), turns=TURNS)
            for (peer, target), theirs in zip(peers.items(), others, strict=True):
                rows.append({"work": work, "peer": NAMES[peer], "ratio": theirs / own})
                verdict = "met" if theirs / own >= target else "MISSED"
                print(
                    f"{work:<24}{own:9.4f} s  {NAMES[peer]:<14}{theirs:9.4f} s",
                    f"{theirs / own:6.1f}×  target {target}× {verdict}",
                    flush=True,
                )
    if arguments.plot:
        plot(pd.DataFrame(rows), arguments.plot)


if __name__ == "__main__":
    main()
