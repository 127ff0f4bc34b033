"""Microseconds for one row, beside a hand-written loop that holds no rule at all.

python benchmarks/serving.py
"""

import time
from bisect import bisect_left
from functools import partial

from workloads import mixed

import entropy_assets as ea

ROWS = 2000
ROUNDS = 20


def by_hand(emap):
    """It knows no special code, spelling or wrong type."""
    numbers, texts = [], []
    for column in emap.columns:
        woe = {group.group: group.woe[1] for group in column.groups}
        if column.cuts is None:
            levels = {level: woe[own.group] for own in column.groups for level in own.levels}
            texts.append((column.name, f"{column.name}__woe", levels))
        else:
            missing = next((woe[own.group] for own in column.groups if own.missing), 0.0)
            values = [woe[number] for number in range(1, len(column.cuts) + 2)]
            cuts = list(map(float, column.cuts))
            numbers.append((column.name, f"{column.name}__woe", cuts, values, missing))

    def encode(row):
        encoded = {}
        for name, output, cuts, values, missing in numbers:
            value = row[name]
            encoded[output] = missing if value != value else values[bisect_left(cuts, value)]
        for name, output, levels in texts:
            encoded[output] = levels.get(row[name], 0.0)
        return encoded

    return encode


def microseconds(work, rows):
    start = time.perf_counter()
    for row in rows:
        work(row)
    return 1e6 * (time.perf_counter() - start) / len(rows)


def main():
    table = mixed(100_000)
    rows = mixed(ROWS, seed=1).drop(columns="y").to_dict("records")
    emap, card = ea.fit(table, target="y", outputs="woe"), ea.fit_scorecard(table, target="y")
    paired = ea.fit_scorecard(table, target="y", interactions=[["n0", "t3"], ["n1", "n3"]])
    loop = by_hand(emap)
    assert [loop(row) for row in rows] == [emap.encode_row(row) for row in rows]
    jobs = {
        "by hand": loop,
        "encode_row": emap.encode_row,
        "encode_row, entropy and woe": ea.fit(table, target="y").encode_row,
        "predict_row, no reasons": partial(card.predict_row, reasons=0),
        "predict_row, three reasons": card.predict_row,
        "predict_row, two pairs": partial(paired.predict_row, reasons=0),
    }
    rounds = [[microseconds(work, rows) for work in jobs.values()] for _ in range(ROUNDS)]
    best = list(map(min, zip(*rounds, strict=True)))
    for name, own in zip(jobs, best, strict=True):
        print(f"{name:<30}{own:6.1f} µs {own / best[0]:5.1f}× the loop's time")


if __name__ == "__main__":
    main()
