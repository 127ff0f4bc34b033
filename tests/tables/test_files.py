"""A file as people save it gives the clean file's groups and values, or a message why not."""

import csv
import gzip
import io
import unicodedata

import duckdb
import numpy as np
import pandas as pd
import pyreadstat
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

import entropy_assets as ea
from entropy_assets.tables.delimited import read_delimited

OPTIONS = {"target": "mora", "outputs": ["entropy", "woe", "imputed"]}


def clients(rows=300):
    random = np.random.default_rng(0)
    risk = random.random(rows)
    table = pd.DataFrame(
        {
            "importe": (risk * 5000 + random.normal(0, 400, rows) - 300).round(2),
            "edad": (20 + 50 * risk + random.normal(0, 5, rows)).round(),
            "ciudad": np.array(["Málaga", "A Coruña", "León, centro"])[
                (risk * 2.5 + random.random(rows) / 2).astype(int)
            ],
            "postal": np.where(
                risk + random.normal(0, 0.2, rows) > 0.5,
                "01234",
                random.choice(["28001", "08015"], rows),
            ),
            "alta": pd.Timestamp("2024-01-01") + pd.to_timedelta((risk * 600).round(), unit="D"),
            "mora": np.where(random.random(rows) < risk, "Sí", "No"),
        }
    )
    return table.mask(
        (random.random(table.shape) < 0.08) & table.columns.isin(["importe", "edad", "ciudad"])
    )


CLEAN = clients()


def text(
    sep=",",
    end="\n",
    missing="",
    amount="{:.2f}".format,
    day="%Y-%m-%d",
    cell=str,
    name=str,
    quoting=csv.QUOTE_MINIMAL,
):
    spell = {"importe": amount, "edad": "{:.0f}".format, "alta": lambda value: value.strftime(day)}
    lines = io.StringIO()
    writer = csv.writer(lines, delimiter=sep, lineterminator=end, quoting=quoting)
    writer.writerow(map(name, CLEAN))
    for row in CLEAN.to_dict("records"):
        writer.writerow(
            missing if pd.isna(v) else cell(spell.get(column, str)(v)) for column, v in row.items()
        )
    return lines.getvalue()


def spanish(value):
    return f"{value:,.2f}".translate(str.maketrans(",.", ".,"))


def some_lines(change, source=None):
    return "".join(
        change(line) if at % 7 == 3 else line
        for at, line in enumerate((source or text()).splitlines(True))
    )


TEXTS = {
    **{f"delimiter {sep!r}": text(sep) for sep in ";\t|"},
    **{f"line end {end!r}": text(end=end) for end in ("\r\n", "\r")},
    "mixed line ends": some_lines(lambda line: line.replace("\n", "\r\n")),
    "no last line end": text().rstrip(),
    "all quoted": text(quoting=csv.QUOTE_ALL),
    "titles": "Cartera de clientes, enero\n\n" + text(),
    "padded titles": "Cartera;;;;;\nExportado;2026-01-31;;;;\n;;;;;\n" + text(";", amount=spanish),
    "sep line": "sep=;\n" + text(";"),
    "blank rows": "\n" + some_lines(lambda line: line + "\n  \n") + "\n\n",
    "separator rows": some_lines(lambda line: line + ",,,,,\n"),
    "underlined header": text().replace("\n", "\n-------,----,------,-,,-\n", 1),
    "trailing separator": text().replace("\n", ",\n"),
    "trailing separator below the header": text().replace("\n", ",\n").replace(",\n", "\n", 1),
    "row index": "".join(
        f"{at - 1 if at else ''},{line}" for at, line in enumerate(text().splitlines(True))
    ),
    "spaces": text(cell=" {} ".format, name=" {} ".format, missing="  "),
    "space before a quote": text(";", quoting=csv.QUOTE_ALL).replace('";"', '"; "'),
    "spaces before a quote": text(quoting=csv.QUOTE_ALL).replace('","', '",   "'),
    "end-of-file mark": text() + "\x1a",
    "decimal commas": text(";", amount=lambda value: f"{value:.2f}".replace(".", ",")),
    "quoted decimal commas": text(amount=spanish),
    "thousands": text(amount="{:,.2f}".format),
    "thousands by spaces": text(";", amount=lambda value: spanish(value).replace(".", "\u00a0")),
    "euros": text(";", amount=lambda value: f"{spanish(value)} €"),
    "accounting": text(
        amount=lambda value: f"${value:,.2f}" if value >= 0 else f"(${-value:,.2f})"
    ),
    "percent": text(amount="{:.2f}%".format),
    **{
        f"dates {day}": text(day=day)
        for day in ("%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y", "%Y/%m/%d", "%d%b%Y", "%B %d, %Y")
    },
    **{
        f"times {day}": text(day=day)
        for day in ("%Y-%m-%dT00:00:00Z", "%d/%m/%Y 0:00", "%m/%d/%Y 12:00:00 AM")
    },
    **{f"missing {m}": text(missing=m) for m in ("NA", "N/A", "NaN", "NULL", "?", ".", "#N/A")},
    "levels in capitals": some_lines(str.upper),
    "levels in lower case": some_lines(str.lower),
    "no-break spaces": some_lines(lambda line: line.replace(" ", "\u00a0")),
    "decomposed accents": some_lines(lambda line: unicodedata.normalize("NFD", line)),
}
FILES = {name: content.encode() for name, content in TEXTS.items()}
FILES |= {
    encoding: text("\t", "\r\n").encode(encoding) for encoding in ("utf-8-sig", "utf-16", "cp1252")
}
FILES["cp1252 euros"] = TEXTS["euros"].encode("cp1252")


def workbook(path):
    with pd.ExcelWriter(path / "t.xlsx") as book:
        pd.DataFrame([["A cover"]]).to_excel(book, header=False, index=False, sheet_name="Portada")
        pd.DataFrame([["Cartera"]]).to_excel(book, header=False, index=False, sheet_name="Datos")
        CLEAN.to_excel(book, index=False, startrow=2, sheet_name="Datos")
        CLEAN[:2].to_excel(book, index=False, sheet_name="Notas")
    return path / "t.xlsx"


def database(path):
    with duckdb.connect(path / "t.duckdb") as connection:
        connection.from_df(CLEAN).create('"the ""clients"""')
    return path / "t.duckdb"


def pieces(suffix, write):
    def save(path):
        for at, part in enumerate((CLEAN[:100], CLEAN[100:][CLEAN.columns[::-1]])):
            write(part, path / f"part{at}{suffix}", index=False)
        (path / "_SUCCESS").touch()
        return path / "*"

    return save


def written(name, write):
    return lambda path: (write(path / name), path / name)[1]


def labelled_stata(path):
    CLEAN.astype({"mora": "category"}).assign(ciudad=CLEAN["ciudad"].fillna("")).to_stata(
        path, write_index=False, version=118
    )


OTHERS = {
    "gzip": written(
        "t.csv.gz", lambda path: path.write_bytes(gzip.compress(FILES["padded titles"]))
    ),
    "clean gzip": written(
        "t.csv.gz", lambda path: path.write_bytes(gzip.compress(text().encode()))
    ),
    "Parquet with an index": written(
        "t.parquet", CLEAN.set_axis(CLEAN.index.astype(str)).to_parquet
    ),
    "Parquet glob": pieces(".parquet", pd.DataFrame.to_parquet),
    "CSV glob": pieces(".csv", pd.DataFrame.to_csv),
    "workbook": workbook,
    "DuckDB": database,
    "Stata": written("t.dta", labelled_stata),
    "SAS transport": written("t.xpt", lambda path: pyreadstat.write_xport(CLEAN, str(path))),
}


WITH_A_CONVENTION = {
    *(f"delimiter {sep!r}" for sep in ";\t|"),
    *("sep line", "space before a quote", "utf-8-sig", "utf-16", "cp1252"),  # not by commas either
    *("decimal commas", "quoted decimal commas", "euros", "cp1252 euros", "padded titles", "gzip"),
    *("thousands", "thousands by spaces", "accounting", "percent"),
    *("dates %d/%m/%Y", "dates %m/%d/%y", "dates %d.%m.%Y"),
    *("times %d/%m/%Y 0:00", "times %m/%d/%Y 12:00:00 AM"),
}


@pytest.fixture(scope="module")
def clean():
    emap = ea.fit(CLEAN, **OPTIONS)
    assert [(c.type, len(c.groups) > 1) for c in emap.columns] == [
        (t, True) for t in ("number", "number", "text", "text", "datetime")
    ]
    return emap, ea.encode(emap, CLEAN)[emap.feature_names]


@pytest.mark.parametrize("form", [*FILES, *OTHERS])
def test_it_reads_as_the_clean_table(clean, form, tmp_path):
    emap, encoded = clean
    path = (
        OTHERS[form](tmp_path)
        if form in OTHERS
        else written("t.csv", lambda p: p.write_bytes(FILES[form]))(tmp_path)
    )
    found = ea.fit(path, **OPTIONS)
    assert found.to_frame().equals(emap.to_frame())
    # Only a convention that a later batch could need sets the version apart.
    assert (found.version == emap.version) == (form not in WITH_A_CONVENTION)
    assert ea.encode(emap, path)[emap.feature_names].equals(encoded)


@pytest.mark.parametrize("form", ["euros", "missing ?", "dates %B %d, %Y", "all quoted"])
def test_a_batch_of_one_row_is_read_as_the_map_says(clean, form, tmp_path):
    emap, encoded = clean
    header, *lines = TEXTS[form].upper().splitlines(True)
    for row in {0, *CLEAN.isna().idxmax(), CLEAN["postal"].eq("28001").idxmax()}:
        (tmp_path / "one.csv").write_text(header + lines[row], encoding="utf-8")
        assert (
            ea.encode(emap, tmp_path / "one.csv")[emap.feature_names].iloc[0].tolist()
            == encoded.loc[row].tolist()
        )


@pytest.mark.parametrize("write", [pd.DataFrame.to_parquet, pd.DataFrame.to_csv])
def test_hive_folders_add_their_columns(clean, write, tmp_path):
    for postal, part in CLEAN.groupby("postal"):
        (tmp_path / f"postal={postal}").mkdir()
        write(
            part.drop(columns="postal"),
            tmp_path / f"postal={postal}" / f"0.{write.__name__[3:]}",
            index=False,
        )
    assert ea.fit(tmp_path, **OPTIONS).column("postal") == clean[0].column("postal")


def test_sheet_and_table_are_chosen_by_name(tmp_path):
    assert ea.profile(workbook(tmp_path), sheet="notas")["rows"][0] == 2
    with pytest.raises(ea.EntropyAssetsError, match="Did you mean 'Datos'"):
        ea.profile(tmp_path / "t.xlsx", sheet="dato")
    with duckdb.connect(database(tmp_path)) as connection:
        connection.execute("create schema s; create view s.few as select 1 as x")
    assert ea.profile(tmp_path / "t.duckdb", table="s.few")["rows"][0] == 1
    with pytest.raises(ea.EntropyAssetsError, match="Set table"):
        ea.profile(tmp_path / "t.duckdb")


def profile_of(content, tmp_path, **options):
    (tmp_path / "t.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
    return ea.profile(tmp_path / "t.csv", **options).set_index("column")


def test_a_marker_that_is_plainly_a_level_stays_one(tmp_path):
    content = "country,plan,flag,score\nES,Basic,YES,1\nNA,None,NA,?\nFR,Gold,NO,3\nDE,,NO,4\n"
    profile = profile_of(content, tmp_path)
    assert profile["missing"].tolist() == [0, 1, 1, 1]
    assert profile["read_as_missing"].tolist() == [[], [], ["NA"], ["?"]]
    assert profile_of(content, tmp_path, missing_values=["None", "?", 4])["missing"].tolist() == [
        0,
        2,
        0,
        2,
    ]


def test_codes_whose_case_matters_stay_apart(tmp_path):
    profile = profile_of(
        "id,grade,tier\n" + "aB,a,Gold\nAb,A,Gold\nab,b,GOLD\nAB,B,gold \n" * 5, tmp_path
    )
    assert profile["distinct"].tolist() == [4, 4, 1]


def test_types_are_decided_on_all_rows(tmp_path):
    profile = profile_of(
        "amount,code\n"
        + "".join(f"{at % 7},{at % 9 + 1}\n" for at in range(200_000))
        + "6.6,01234\n",
        tmp_path,
    )
    assert (profile.loc["amount", "max"], profile.loc["code", "type"]) == (6.6, "text")


def test_one_byte_of_windows_1252_late_in_a_file(tmp_path):
    profile = profile_of(
        b"n,city\n" + b"1,Madrid\n" * 400_000 + "2,León\n".encode("cp1252"), tmp_path
    )
    assert profile.loc["city", "top_levels"] == {"Madrid": 400_000, "León": 1}


@given(
    levels=st.lists(st.text("✓✗≥≤€£$½°±→ñЖ中5", min_size=1, max_size=3), min_size=1, max_size=3),
    repeats=st.sampled_from([1, 500]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
@example(levels=["✓", "✗"], repeats=500, encoding="utf-8")
@example(levels=["€", "$", "£"], repeats=1, encoding="utf-8")
@example(levels=["€", "$", "£"], repeats=1, encoding="cp1252")
def test_symbols_are_never_taken_for_another_encoding(tmp_path_factory, levels, repeats, encoding):
    path = tmp_path_factory.mktemp("symbols") / "t.csv"
    path.write_text("x,y\n" + "".join(f"{level},1\n" for level in levels) * repeats, encoding)
    assert read_delimited(path)[0]["x"].to_pylist() == levels * repeats


def test_a_line_break_in_a_cell_is_one_level_in_a_frame_and_in_any_file(tmp_path):
    table = pd.DataFrame({"x": ["first\r\nsecond", "other"] * 50, "y": [1, 0] * 50})
    emap = ea.fit(table, target="y", outputs="group")
    for line_break in ("\r\n", "\n", "\r"):
        (tmp_path / "t.csv").write_text(f'x,y\n"first{line_break}second",1\n', newline="")
        assert ea.encode(emap, tmp_path / "t.csv")["x__group"].tolist() == [1]
    assert ea.encode(emap, table)["x__group"].tolist() == [1, 2] * 50


NUMBERS = "".join(f"{at},a\n" for at in range(60))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("x;y\n1.234;a\n2.345;b\n", "Column 'x'.*ambiguous: '1.234'.*Set decimal"),
        (
            "x,y\n03/04/2026,a\n05/06/2026,b\n",
            "Column 'x'.*ambiguous: '03/04/2026'.*Set date_order",
        ),
        ("x;y\n1,5;a\n2.5;b\n", "Column 'x' writes numbers in two ways"),
        ("x,y\n13/01/2026,a\n01/13/2026,b\n", "Column 'x' writes dates in two ways"),
        (
            "x,y\n" + NUMBERS + "unknown,b\n",
            "Column 'x' holds numbers, except that 1 row holds 'unknown'.*missing_values",
        ),
        (
            "x,y\n" + NUMBERS + "1,b,extra\n" + NUMBERS,
            "Line 62 .* has 3 fields, but the header has 2",
        ),
        ("x,y\n" + NUMBERS + "Total: 60 rows\n", "Line 62 .* has 1 fields"),
        ("x,y\n" + NUMBERS + '1,"open\n' + NUMBERS, "Line 62 .* open quote"),
        ("x,y\n" + NUMBERS + "Total,60\n", "last row .* starts 'Total'"),
        ("x,y\n1%,a\n0.02,b\n", "Column 'x' writes numbers in two ways"),
        ("x,y\n21-02-03,a\n21-05-28,b\n22-01-09,b\n", "may come first"),
        ("x,X\n1,2\n", "same name"),
        ("", "is empty"),
        (b"\x81\x8d\x00\xff\xfe\x90\x01" * 9, "is not text"),
        ("x" * 3_000_000, "Line 1 .* over the limit"),
        ("x,y\n1,a\n2," + "b" * 3_000_000 + "\n", "Line 3 "),
        (
            ",".join(f"c{at}" for at in range(20_001)) + "\n" + "1," * 20_000 + "1\n",
            "limit is 20,000",
        ),
    ],
    ids=lambda value: str(value)[:30],
)
def test_an_ambiguous_or_broken_file_is_refused_with_its_cause(content, message, tmp_path):
    with pytest.raises(ea.EntropyAssetsError, match=message):
        profile_of(content, tmp_path)


def test_an_option_or_another_column_settles_an_ambiguity(tmp_path):
    content = "x;day\n1.234;03/04/2026\n2.345;05/06/2026\n3.456;07/08/2026\n"
    assert profile_of(content, tmp_path, decimal=",", date_order="mdy")["min"].tolist() == [
        1234,
        "2026-03-04",
    ]
    settled = (
        "x;day;a;b\n1.234;03/04/2026;0.5;31/01/2026\n2.345;05/06/2026;1;\n3.456;07/08/2026;2;\n"
    )
    assert profile_of(settled, tmp_path)["min"].tolist()[:2] == [1.234, "2026-04-03"]


@pytest.mark.parametrize(
    "name", ["t.parquet", "t.xlsx", "t.dta", "t.sas7bdat", "t.duckdb", "t.csv.gz"]
)
def test_a_file_that_is_not_what_its_name_says(name, tmp_path):
    (tmp_path / name).write_text("x,y\n1,2\n" * 50)
    with pytest.raises(ea.EntropyAssetsError, match=f"Cannot read .*{name}"):
        ea.profile(tmp_path / name)


def test_text_in_a_written_csv_is_not_a_formula(tmp_path):
    table = pd.DataFrame(
        {"key": ["=1+1", "@x", "-2+3+cmd|x", "-1+1", "-5", "plain"], "=name": 1, "y": [0, 1] * 3}
    )
    emap, report = ea.fit_encode(table, target="y", keys="key", out=tmp_path / "t.csv")
    header, *rows = csv.reader(report.path.open())
    assert header == ["key", "y", "'=name__entropy", "'=name__woe"]
    assert [row[0] for row in rows] == ["'=1+1", "'@x", "'-2+3+cmd|x", "'-1+1", "-5", "plain"]
    assert ea.check(emap, report.path).success


def test_keys_from_a_text_file_come_out_as_written(tmp_path):
    (tmp_path / "t.csv").write_text(
        "a,b,c,x,y\n" + "".join(f"{at:03},{at}.10,{2**60 + at},1,{at % 2}\n" for at in range(20))
    )
    _, train = ea.fit_encode(tmp_path / "t.csv", target="y", keys=["a", "b", "c"])
    assert train.iloc[7, :4].tolist() == ["007", "7.10", 2**60 + 7, 1]


@pytest.mark.parametrize("as_frame", [False, True])
def test_the_map_remembers_the_decimal_mark_and_date_order(as_frame, tmp_path):
    def data(table):
        table.to_csv(tmp_path / "t.csv", index=False)
        return table if as_frame else tmp_path / "t.csv"

    days = pd.date_range("2020-01-01", periods=300).strftime("%d/%m/%Y")
    amounts = [spanish(1000 + 25.5 * at).removesuffix(",00") for at in range(300)]
    table = pd.DataFrame({"amount": amounts, "day": days, "y": np.arange(300) > 100})
    ea.fit(data(table), target="y", outputs="imputed").save(tmp_path / "map.json")
    assert table.iloc[6, :2].tolist() == ["1.153", "07/01/2020"]
    assert ea.encode(tmp_path / "map.json", data(table[6:7])).iloc[0, 1:].tolist() == [
        1153,
        pd.Timestamp("2020-01-07"),
    ]
    with pytest.raises(ea.EntropyAssetsError, match=r"'day'.* is ambiguous"):
        ea.encode(tmp_path / "map.json", data(table[6:7].assign(other="12/25/2020")))


def test_percentages_and_fractions_are_not_confused(tmp_path):
    rates = pd.DataFrame({"rate": np.arange(300) / 1000, "y": np.arange(300) > 100})
    rates.assign(rate=rates["rate"].map("{:.1%}".format)).to_csv(tmp_path / "t.csv", index=False)
    for fitted, scored in ((tmp_path / "t.csv", rates), (rates, tmp_path / "t.csv")):
        with pytest.raises(ea.EntropyAssetsError, match="Column 'rate' was fitted on"):
            ea.encode(ea.fit(fitted, target="y"), scored)


def test_codes_match_after_a_reader_has_dropped_their_zeros(clean):
    emap, encoded = clean
    assert ea.encode(emap, CLEAN.astype({"postal": int}))[emap.feature_names].equals(encoded)


@pytest.mark.parametrize("rows", [1, 2, 5, 300])
@pytest.mark.parametrize("titles", [1, 2])
def test_commas_in_titles_and_decimals_are_no_delimiter(titles, rows, tmp_path):
    content = "Report, January\n" * titles + "c0;c1;c2\n" + "1,5;;\n" * rows
    found = profile_of(content, tmp_path)
    assert (found.index.tolist(), found.loc["c0", "max"]) == (["c0", "c1", "c2"], 1.5)


@pytest.mark.parametrize(
    ("level", "encoding"), [("Тверь", "cp1251"), ("東京", "shift_jis"), ("Łódź", "utf-16-le")]
)
def test_an_encoding_can_be_named_and_batches_may_have_it_or_utf_8(level, encoding, tmp_path):
    content, path = "x,y\n" + f"{level},1\nLima,0\n" * 50, tmp_path / "t.csv"
    assert profile_of(content.encode(encoding), tmp_path, encoding=encoding)["top_levels"]["x"] == {
        level: 50,
        "Lima": 50,
    }
    emap = ea.fit(path, target="y", encoding=encoding, outputs="probability", smoothing=0)
    for saved_as in (encoding, "utf-8"):
        path.write_bytes(content.encode(saved_as))
        assert ea.encode(emap, path)["x__probability"][:2].tolist() == [1, 0]


def test_an_encoding_is_never_guessed_unsaid(tmp_path, caplog):
    profile_of("\n".join(["x,y", "Тверь,1"]).encode("cp1251"), tmp_path)
    assert "read as Windows-1252" in caplog.text
    assert "Òâåðü" in caplog.text
    for content, options in (
        ("x,y\n1,2\n".encode("utf-16-le"), {}),
        (b"x\n\xe9\n", {"encoding": "utf-8"}),
    ):
        with pytest.raises(ea.EntropyAssetsError, match=r"is not text in utf.8\. Set encoding"):
            profile_of(content, tmp_path, **options)
    for name in ("klingon", "zlib"):
        with pytest.raises(ea.EntropyAssetsError, match="Option 'encoding' cannot be"):
            ea.Spec(encoding=name)


def test_a_first_row_of_single_dashes_is_never_dropped(tmp_path):
    path = tmp_path / "t.csv"
    for rows in ("-,\n1,2\n3,4\n", "-,-\n1,-\n3,4\n"):
        path.write_text(f"x,z\n{rows}")
        assert ea.profile(path)["rows"].tolist() == [3, 3]
    path.write_text("x,z\n-,-\n1,2\n3,4\n")
    with pytest.raises(ea.EntropyAssetsError, match="holds only dashes"):
        ea.profile(path)
