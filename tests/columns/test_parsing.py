"""Properties of the rules for numbers, dates and cells."""

import datetime as dt

import pyarrow as pa
from hypothesis import example, given, settings
from hypothesis import strategies as st

from entropy_assets.columns import Columns
from entropy_assets.model.slots import Slots
from entropy_assets.model.spec import Reading
from entropy_assets.model.written import Written
from entropy_assets.tables import cells
from entropy_assets.tables.table import ArrowTable

many = settings(max_examples=150)


def guess(texts, **reading):
    table = ArrowTable(pa.table({"x": texts}), delimiter=";")
    column = Columns(table, Reading(**reading), Written()).infer(Slots("x"))
    (values,) = column.read()
    return column.type, values.data.to_pylist()


@many
@given(
    cents=st.lists(st.integers(-(10**12), 10**12), min_size=1, max_size=8),
    marks=st.sampled_from([".,", ",.", ", ", ".'", ".", ","]),
    dress=st.sampled_from(["{}", " {} ", "{} €", "${}", "{}%", "EUR {}", "S/ {}"]),
)
def test_a_written_number_reads_back(cents, marks, dress):
    written = [
        dress.format(f"{c / 100:,.2f}".translate({ord("."): marks[0], ord(","): marks[1:]}))
        for c in cents
    ]
    assert guess(written) == ("number", [c / 100 for c in cents])


@many
@given(
    st.lists(st.integers(-(2**63), 2**63 - 1) | st.floats(allow_nan=False), min_size=1, max_size=8)
)
def test_numbers_as_programs_write_them_read_back_exactly(values):
    whole = all(isinstance(value, int) for value in values)
    assert guess([repr(value) for value in values], decimal=".") == (
        "number",
        values if whole else list(map(float, values)),
    )


@many
@given(
    moments=st.lists(
        st.datetimes(dt.datetime(1970, 1, 1), dt.datetime(2068, 1, 1)), min_size=1, max_size=8
    ),
    day=st.sampled_from(
        [
            "%Y-%m-%d",
            "%Y/%m/%d",
            "%d/%m/%Y",
            "%m/%d/%Y",
            "%d-%m-%y",
            "%d.%m.%Y",
            "%d %b %Y",
            "%b %d, %Y",
        ]
    ),
    time=st.sampled_from(
        ["", " %H:%M", " %H:%M:%S", " %I:%M:%S %p", "T%H:%M:%S.%f", " %H:%M:%S+02:00"]
    ),
)
def test_a_written_date_reads_as_strptime_reads_it(moments, day, time):
    written = [moment.strftime(day + time) for moment in moments]
    read = [dt.datetime.strptime(text, day + time.replace("+02:00", "%z")) for text in written]
    epoch = dt.datetime(1970, 1, 1, tzinfo=read[0].tzinfo and dt.UTC)
    expected = [(moment - epoch) // dt.timedelta(microseconds=1) for moment in read]
    assert guess(written, date_order="mdy" if day.startswith("%m") else "dmy") == (
        "datetime",
        expected,
    )


def test_spanish_months():
    assert guess(["2 de enero de 1970", "03-ENE-1970"]) == (
        "datetime",
        [86_400_000_000, 2 * 86_400_000_000],
    )


@many
@given(
    width=st.integers(3, 9),
    titles=st.lists(
        st.sampled_from([[], ["Report"], ["Report, January"], ["Exported", "2026-01-31"]]),
        max_size=3,
    ),
    padded=st.booleans(),
    delimiter=st.sampled_from(";\t|"),
    fields=st.lists(st.sampled_from(["1,5", "12", "a b", "x"]), min_size=9, max_size=9),
    sparse=st.booleans(),
)
@example(
    width=3,
    titles=[["Report, January"]] * 3,
    padded=False,
    delimiter=";",
    fields=["1,5", "12", "12"],
    sparse=False,
)
def test_the_header_is_found_under_titles(width, titles, padded, delimiter, fields, sparse):
    body = [[cell if at == 0 or not sparse else "" for at, cell in enumerate(fields[:width])]] * 5
    rows = [
        *(title + [""] * (width - len(title)) * padded for title in titles),
        [f"c{at}" for at in range(width)],
        *body,
    ]
    text = "".join(delimiter.join(row) + "\n" for row in rows)
    assert cells.find_delimiter(text) == delimiter
    assert cells.find_header(cells.first_rows(text, delimiter)) == len(titles)
