"""Ways to spoil a map or a table, each with the check that must fail and what it must name."""

import numpy as np


def in_income(**changes):
    def corrupt(emap):
        def changed(column):
            first, *rest = column.groups
            values = {
                name: change(first) if callable(change) else change
                for name, change in changes.items()
            }
            return column.model_copy(update={"groups": (first.model_copy(update=values), *rest)})

        return emap.model_copy(
            update={"columns": tuple(changed(c) if c.name == "income" else c for c in emap.columns)}
        )

    return corrupt


def cell(column, value):
    def corrupt(table):
        table.loc[table.index[7], column] = value
        return table

    return corrupt


MAP_FAULTS = {
    "NaN": (in_income(entropy=np.nan), "entropy_in_range", "'income'"),
    "negative": (in_income(entropy=-0.01), "entropy_in_range", "'income'"),
    "above log k": (in_income(entropy=0.6932), "entropy_in_range", "'income'"),
    "in range but wrong": (in_income(entropy=0.01), "counts_add_up", "'income'"),
    "infinite woe": (in_income(woe=(0.0, np.inf)), "missing_mapped", "'income'"),
    "a lost row": (in_income(rows=lambda group: group.rows - 1), "counts_add_up", "'income'"),
    "empty": (lambda emap: emap.model_copy(update={"columns": ()}), "entropy_in_range", "empty"),
}
TABLE_FAULTS = {
    "NaN": (cell("income__entropy", np.nan), "missing_mapped", "'income__entropy'"),
    "negative": (cell("income__entropy", -0.01), "entropy_in_range", "'income__entropy'"),
    "above log k": (cell("income__entropy", 0.6932), "entropy_in_range", "'income__entropy'"),
    "infinite woe": (cell("income__woe", -np.inf), "missing_mapped", "'income__woe'"),
    "all null": (
        lambda table: table.assign(age__entropy=np.nan),
        "entropy_in_range",
        "'age__entropy'",
    ),
    "a lost column": (lambda table: table.drop(columns="age__woe"), "counts_add_up", "'age__woe'"),
    "a lost row": (lambda table: table.iloc[1:], "counts_add_up", "3,999 rows, not 4,000"),
    "empty": (lambda table: table.iloc[:0], "counts_add_up", "empty"),
}
