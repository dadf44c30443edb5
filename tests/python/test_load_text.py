"""Delimited text, in the ways that people and spreadsheets save it."""

import csv
import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import isel_rs as isel
from isel_rs.io import ReadError, ReadWarning
from isel_rs.io.files import parse_table
from isel_rs.io.options import ReadOptions

N = 30
EXPECTED = pd.DataFrame(
    {
        "length": [np.nan if i == 4 else 990.5 + 1.25 * i for i in range(N)],
        "count": [i % 7 - 3 for i in range(N)],
        "colour": pd.Categorical([["red", "café", "it's blue"][i % 3] for i in range(N)]),
        "class": pd.Categorical([["yes", "no"][i % 2] for i in range(N)]),
    }
)
HEADER = list(EXPECTED)
ROWS = [["" if pd.isna(cell) else str(cell) for cell in row] for row in EXPECTED.to_numpy()]


def text(rows=None, delimiter=",", end="\n"):
    return "".join(delimiter.join(row) + end for row in rows or [HEADER, *ROWS])


def lengths(spell, delimiter=";"):
    rows = [[row[0] and spell(float(row[0])), *row[1:]] for row in ROWS]
    return text([HEADER, *rows], delimiter)


def with_cell(row, column, value):
    rows = [list(each) for each in ROWS]
    rows[row][column] = value
    return text([HEADER, *rows])


@pytest.fixture
def load(tmp_path):
    def load(content, *args, **options):
        path = tmp_path / "data.csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return pd.concat(isel.load(path, *args, **options), axis=1)

    return load


@pytest.fixture
def column(load):
    def column(cells, delimiter=";", **options):
        rows = [[cell, "ab"[i % 2]] for i, cell in enumerate(cells)]
        return load(text([["x", "class"], *rows], delimiter), **options)["x"]

    return column


CLEAN = text()
SAME = {
    "clean": CLEAN,
    "tabs": text(delimiter="\t"),
    "bars": text(delimiter="|"),
    "padded": text(delimiter=" , "),
    "decimal commas": text(delimiter=";").replace(".", ","),
    "quoted decimal commas": lengths(lambda x: f'"{x}"'.replace(".", ","), ","),
    "thousands commas": lengths(lambda x: f'"{x:,}"', ","),
    "thousands points": lengths(lambda x: f"{x:,}".translate(str.maketrans(",.", ".,"))),
    "thousands spaces": lengths(lambda x: f"{x:,}".translate(str.maketrans(",.", "\xa0,"))),
    "exponents": lengths(lambda x: f"{x:.6E}"),
    "units": lengths(lambda x: f"{x} cm"),
    "joined units": lengths(lambda x: f"{x}kWh"),
    "currency": lengths(lambda x: f"${x}"),
    "typographic minus": CLEAN.replace("-", "−"),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "utf-16": text(delimiter="\t", end="\r\n").encode("utf-16"),
    "windows-1252": CLEAN.encode("cp1252"),
    "decomposed accent": CLEAN.replace("é", "e\u0301", 1),
    "crlf": text(end="\r\n"),
    "cr": text(end="\r"),
    "mixed line ends": CLEAN.replace("\n", "\r\n", 9),
    "no final newline": CLEAN.rstrip(),
    "blank rows": "\n" + text([HEADER, [], *ROWS[:5], ["  "], [""] * 4, *ROWS[5:], [], [""] * 4]),
    "title": "Survey, spring 2024\n\n" + CLEAN,
    "padded title": "Survey;;;\n;;;\n" + text(delimiter=";").replace(".", ","),
    "comments": "# Exported: today\n# Source: a, b\n" + CLEAN,
    "group names": "Size,,Kind,\n" + CLEAN,
    "excel hint": "sep=;\n" + text(delimiter=";"),
    "all quoted": text([[f'"{cell}"' for cell in row] for row in [HEADER, *ROWS]]),
    "trailing delimiter": text(end=",\n"),
    "trailing delimiter in rows": text([HEADER]) + text(ROWS, end=",\n"),
    "empty first column": text([["", *row] for row in [HEADER, *ROWS]]),
    "spaces": text(
        [[f'"{cell}"' if " " in cell else cell or "NA" for cell in row] for row in [HEADER, *ROWS]],
        " ",
    ),
    "lined up": text(
        [[f'"{cell or "?"}"'.rjust(14) for cell in row] for row in [HEADER, *ROWS]], " \t"
    ),
    "spaces around quotes": text([[f' "{cell}" ' for cell in row] for row in [HEADER, *ROWS]]),
    "row names": text(
        [[f'"{name}"' for name in HEADER], *([f'"{i + 1}"', *row] for i, row in enumerate(ROWS))],
        "\t",
    ),
    "some trailing delimiters": CLEAN.replace("no\n", "no,\n"),
    "utf-16 big-endian": ("\ufeff" + CLEAN).encode("utf-16-be"),
    **{
        f"{sign} in windows-1252": lengths(lambda x, sign=sign: f"{sign}{x}").encode("cp1252")
        for sign in "£€¥"
    },
    **{f"missing as {mark}": with_cell(4, 0, mark) for mark in ("?", "NA", "n/a", "NaN", "None")},
}


@pytest.mark.parametrize("name", SAME)
def test_a_saved_form_gives_the_clean_result(load, name):
    pd.testing.assert_frame_equal(load(SAME[name]), EXPECTED)


@pytest.mark.parametrize("name", SAME)
def test_kept_rows_are_the_files_own_lines(load, name):
    content = SAME[name].encode() if isinstance(SAME[name], str) else SAME[name]
    table, stream = parse_table(content, ReadOptions()), io.BytesIO()
    table.write(np.arange(0, N, 5), stream)
    encoding = {"utf-16": "utf-16", "utf-16 big-endian": "utf-16-be"}.get(name, "latin-1")
    before, after = (
        io.StringIO(data.decode(encoding), newline="").readlines()
        for data in (content, stream.getvalue())
    )
    first = table.lines[0] - 1
    assert after == before[:first] + [before[line - 1] for line in table.lines[::5]]
    assert load(stream.getvalue())["count"].tolist() == EXPECTED["count"][::5].tolist()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (with_cell(7, 0, "about 5"), "line 9: 'about 5' in column 'length' is not a number"),
        (with_cell(7, 1, "three"), "line 9: 'three' in column 'count' is not a number"),
        (with_cell(0, 0, "#DIV/0!"), "line 2: '#DIV/0!' in column 'length'"),
        (with_cell(7, 0, "inf"), "line 9: 'inf'"),
        (with_cell(7, 1, "5²"), "line 9: '5²'"),
        (with_cell(7, 0, "1e999"), "line 9: '1e999'"),
        (with_cell(7, 0, '"1,5"'), "line 9: '1,5'"),
        (lengths(lambda x: f"({x})"), r"line 2: '\(990.5\)'"),
        (lengths(lambda x: f"{x} {'cm' if x < 999 else 'mm'}"), "line 2: '990.5 cm'"),
        (with_cell(7, 2, "a,b"), "line 1 has 4 cells, but line 9 has 5"),
        (text(end=",\n").replace("red", "r,d", 1), "line 1 has 5 cells, but line 2 has 6"),
        ("c,x,y\na,1,\nb,2,5,\na,3,4\n", "line 1 has 3 cells, but line 3 has 4"),
        ("x,c\n" + "1.5,a\n2,b\nlow,a\n" * 5, "line 4: 'low'"),
        (CLEAN[:-12], "line 1 has 4 cells, but line 31 has 3"),
        (CLEAN + "Source: a survey\n", "line 32 has 1: 'Source"),
        (with_cell(7, 2, '"red'), "line 9: a quote is not closed"),
        (
            with_cell(1, 2, '"big').replace("blue,no", '5",no', 1),
            "line 3: .* not closed until line 7",
        ),
        (CLEAN + "\ufeff" + CLEAN, "line 32 repeats the column names"),
        (CLEAN + CLEAN, "line 32 repeats the column names"),
        (text([HEADER, ["cm", "-", "", ""], *ROWS]), "line 1 and line 2 both look like headings"),
        (text([HEADER[1:], *ROWS]), "cannot tell which line names the columns"),
        (text([HEADER]), "no rows below the column names"),
        ("", "the file is empty"),
        (with_cell(7, 2, "red\0"), "line 9 has a NUL"),
        ("x,class\n1,a\n(1),b\n(2),a\n", r"line 3: .\(1\)"),
        ("class\na\nb\n", "there may be only one"),
        (b"PK\x03\x04" + bytes(range(256)), "not text, Parquet or NumPy"),
    ],
    ids=lambda value: value if len(value) < 60 else "",
)
def test_a_fault_is_named_with_its_place(load, content, message):
    with pytest.raises(ReadError, match=message):
        load(content)


def test_comments_alone_are_no_table(load):
    with pytest.raises(ReadError, match="only comments"):
        load("# nothing yet\n\n", delimiter=";")


@pytest.mark.parametrize("blank", ["", " ", '""', '" "', "\f"])
def test_any_blank_last_cell_survives_when_another_row_is_padded(load, blank):
    table = load(f"x,c,\n1,a,{blank}\n2,b\n3,a,\n")
    assert table.to_dict("list") == {"x": [1, 2, 3], "c": ["a", "b", "a"]}


def test_a_stray_word_has_three_remedies(load):
    content = with_cell(4, 0, "lost")
    pd.testing.assert_frame_equal(load(content, numeric=["length"]), EXPECTED)
    assert load(content, nominal=["length"])["length"][3:5].tolist() == ["994.25", "lost"]
    assert list(load(content, ignore=["length"])) == HEADER[1:]
    with pytest.raises(ReadError, match="`numeric`"):
        load(content)


def test_a_word_for_missing_in_most_cells_is_still_reported(column):
    with pytest.raises(ReadError, match="'unknown'"):
        column([str(i) for i in range(20)] + ["unknown"] * 30)


@pytest.mark.parametrize(
    "cells",
    [
        ["007", "012", "120"] * 3,
        ["36 months", "5 years"] * 4,
        ["None", "some"] * 4,
        [str(10**25 + i) for i in range(4)],
        [f"{['', '', '', 'PC '][i % 4]}{17_000 + i}" for i in range(40)],
        [f"{'V' * (i % 30 == 0)}{i}.{i % 9}" for i in range(10, 100)],
        [str(90_000 - i) for i in range(3_000)] + ["02134"],
        ["AA"] * 40 + ["Aa"],
    ],
)
def test_codes_are_categories(column, cells):
    read = column(cells)
    assert (read.dtype, read.tolist()) == ("category", cells)


def test_a_common_word_among_a_few_integers_is_reported(column):
    cells = ["2", "3", "4", "5more"] * 5
    with pytest.warns(ReadWarning, match="line 5: '5more' in column 'x' is among numbers"):
        assert column(cells).tolist() == cells


def test_a_word_among_numbered_classes_is_a_class_if_it_recurs(load):
    content = "x,class\n" + "1.5,1\n2.5,2\n" * 30 + "3.5,U\n"
    with pytest.raises(ReadError, match="line 62: 'U'"):
        load(content)
    assert set(load(content + "4.5,U\n")["class"]) == {"1", "2", "U"}


@pytest.mark.parametrize(
    ("labels", "classes"),
    [(["250.1", "250.10", "250"], 3), (["01", "1", "20"], 3), (["1", "1.0", "+1", "2"], 2)],
)
def test_labels_that_are_spelled_apart_stay_apart(load, labels, classes):
    assert load("x,c\n" + text([["0.5", label] for label in labels * 3]))["c"].nunique() == classes


@pytest.mark.parametrize(
    "strays", [{2: '"big', 9: 'about 5"'}, {2: '"big'}, {2: '"big" one', 3: '"'}, {0: '"', 1: '"'}]
)
def test_stray_quotes_between_tabs_are_text(column, strays):
    cells = [strays.get(i, "ok") for i in range(12)]
    assert column(cells, "\t").tolist() == cells


def test_a_quoted_cell_between_tabs_may_hold_tabs_and_lines(load):
    content = 'x\tnote\tc\n1\t"a\nb"\tp\n2\t"c\td"\tq\n3\t"5"" e"\tp\n'
    assert load(content)["note"].tolist() == ["a\nb", "c\td", '5" e']


@pytest.mark.parametrize("delimiter", ",\t")
@pytest.mark.parametrize("above", [0, 2_000])
def test_backslashes_as_databases_write_them(load, delimiter, above):
    notes = {
        "plain": "plain",
        f"a\\{delimiter}b": f"a{delimiter}b",
        "c\\\nd": "c\nd",
        r"e\\": "e\\",
    }
    rows = [["1.5", "plain", "p"]] * above + [[r"\N", note, "q"] for note in [*notes, r"\N"]]
    read = load(text([["x", "note", "c"], ["2.5", "plain", "p"], *rows], delimiter))[above + 1 :]
    assert read["x"].isna().all()
    assert (read["note"][:-1].tolist(), read["note"].isna().sum()) == (list(notes.values()), 1)


@pytest.mark.parametrize(
    ("header", "row", "expected"),
    [
        ("name,c", "John Q Smith,{}", ["John Q Smith"]),
        ("address;c", "1 High St, Ayr, UK;{}", ["1 High St, Ayr, UK"]),
        ("n,genres,c", "1,Drama|Crime|War,{}", [1, "Drama|Crime|War"]),
        ("note,c", "a\tb,{}", ["a\tb"]),
        ("x y c", "1,5 2,25 {}", [1.5, 2.25]),
        ("town   x   c", "New York   1.5   {}", ["New York", 1.5]),
        ("x   y   z\tc", '18.5   8   307\t"{} car"', [18.5, 8, 307]),
        ('"mpg" "note" "c"', '"car {1}" 21.5 "a \\"b\\"" "{0}"', [21.5, 'a "b"']),
        ("x\ty\tc", "19,444\t0.172\t{}", [19444, 0.172]),
        ("x\ty\tc", "19.444\t0,172\t{}", [19444, 0.172]),
        ("x,y,c", "R$ 1.5,USD 2.5,{}", [1.5, 2.5]),
    ],
)
def test_the_delimiter_is_told_from_what_cells_hold(load, header, row, expected):
    rows = (row.format("ab"[i % 2], i) for i in range(20))
    assert load("\n".join([header, *rows])).iloc[0, :-1].tolist() == expected


def test_row_names_without_quotes_are_told_of(load):
    with pytest.warns(ReadWarning, match="line 1 is a cell short"):
        assert load("x c\n1 0.5 a\n2 1.5 b\n")["x"].tolist() == [0.5, 1.5]


def test_a_few_codes_among_whole_numbers_are_told_of(column):
    cells = [*map(str, range(100, 200)), "12b", "10-20"]
    with pytest.warns(ReadWarning, match="line 102: '12b'"):
        assert column(cells).tolist() == cells


def test_a_backslash_is_text_unless_it_escapes(column):
    assert column(["C:\\new\\", r"\\host"], ",").tolist() == ["C:\\new\\", r"\\host"]
    assert column([r'"say \"hi\", then"', '"b"'], ",").tolist() == ['say "hi", then', "b"]


@pytest.mark.parametrize(
    ("late", "expected"),
    [
        ("0.5", 0.5),
        ("None", np.nan),
        (" NA ", np.nan),
        ('"1,234"', 1234),
        (str(2**53 + 1), 2**53 + 1),
    ],
)
def test_a_cell_far_below_the_sample_is_read_like_any(column, late, expected):
    read = column([*map(str, range(3_000)), late], ",")
    np.testing.assert_equal(read[-2:].tolist(), [2_999, expected])


@pytest.mark.parametrize("codes", [["007", "120"], ["0x1F", "0x2A"]])
def test_codes_far_below_the_sample_are_categories(column, codes):
    assert column([""] * 3_000 + codes * 9, ",")[-2:].tolist() == codes


def test_the_frame_can_be_changed_in_place(tmp_path):
    (tmp_path / "data.csv").write_text("x,n,c\n1.5,1,a\n2.5,2,b\n")
    X, _ = isel.load(tmp_path / "data.csv")
    X.iloc[0] = 7
    assert X.to_numpy().tolist() == [[7, 7], [2.5, 2]]


def test_a_tall_table(load):
    frame = pd.concat([EXPECTED] * 2_000, ignore_index=True)
    pd.testing.assert_frame_equal(load(frame.to_csv(index=False)), frame)


def test_a_lone_western_accent_far_down(load):
    content = "x,c\n" + "1.5,a\n2.25,b\n" * 30_000 + "1.5,café\n"
    assert load(content.encode("cp1252"))["c"].iloc[-1] == "café"


def test_a_wide_table(load):
    cells = np.random.default_rng(0).integers(0, 300, (30, 3_000)) / np.resize([1, 8], 3_000)
    frame = pd.DataFrame(cells).add_prefix("g").astype({f"g{j}": int for j in range(0, 3_000, 2)})
    frame = frame.copy().assign(kind=pd.Categorical(["a", "b"] * 15))
    pd.testing.assert_frame_equal(load(frame.to_csv(index=False)), frame)


def test_the_marks_for_missing_can_be_given(column):
    assert column(["NA", "EU", "?"], missing=["?"]).dropna().tolist() == ["NA", "EU"]
    assert column(["1.5", "-999", ""], missing="-999").dropna().tolist() == [1.5]


def test_times_of_day(column):
    assert column(["9:30", "23:00:01"]).dt.total_seconds().tolist() == [34200, 82801]
    assert column(["12:01 AM", "12:01 pm"]).dt.total_seconds().tolist() == [60, 43260]


def test_numbers_are_exact(column):
    assert column(["12,34,567.5", "1,000"]).tolist() == [1234567.5, 1000]
    assert column(["9007199254740993", "-1", "+2"]).tolist() == [2**53 + 1, -1, 2]
    values = np.random.default_rng(0).normal(size=200).tolist()
    assert column(list(map(repr, values))).tolist() == values


def test_a_mark_that_could_be_either_is_settled_or_asked_for(load, column):
    assert column(["1.234", "5.678"], ",").tolist() == [1.234, 5.678]
    assert load("x;y;c\n1.234;0,5;a\n12;1,5;b\n")["x"].tolist() == [1234, 12]
    with pytest.raises(ReadError, match=r"line 3: '1,234' .* decimal mark or a thousands mark"):
        column(["12", "1,234"])
    assert column(["12", "1,234"], decimal=",").tolist() == [12, 1.234]
    assert column(["12", "1,234"], decimal=".").tolist() == [12, 1234]


@pytest.mark.parametrize(
    "spelling", ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y", "%Y/%m/%d", "%d %b %Y", "%FT%TZ"]
)
def test_dates(column, spelling):
    dates = [pd.Timestamp(day) for day in ("2024-01-02", "2024-03-25", "2023-12-01")]
    assert column([date.strftime(spelling) for date in dates]).tolist() == dates


@pytest.mark.parametrize(
    "spelling",
    [
        "%d/%m/%Y %H:%M:%S.%f",
        "%b %d, %Y %I:%M:%S.%f %p",
        "%FT%T.%f%z",
        "%d.%m.%y %T.%f",
        "%d-%B-%Y %T.%f",
    ],
)
def test_instants(column, spelling):
    micros = np.random.default_rng(0).integers(0, 2 * 10**15, 300)
    instants = pd.Series(pd.to_datetime(micros, unit="us"))
    local = instants.dt.tz_localize("UTC").dt.tz_convert("-03:30" if "%z" in spelling else "UTC")
    assert column([each.strftime(spelling) for each in local]).tolist() == instants.tolist()


@pytest.mark.parametrize(
    "years", [[1969, 1999, 2024, 2050], [2024, 2068], list(range(1940, 2006, 5))]
)
def test_two_digit_years_depend_on_the_column_alone(column, years):
    assert column([f"25/12/{year % 100:02}" for year in years]).dt.year.tolist() == years


def test_unclear_or_wrong_dates_are_reported(column):
    cells = ["01/02/2024", "03/04/2024"]
    with pytest.raises(ReadError, match="the day or the month first"):
        column(cells)
    assert column(cells, date_format="%d/%m/%Y").dt.month.tolist() == [2, 4]
    for wrong in ("02/25/2024", "31/02/2024", "soon"):
        with pytest.raises(ReadError, match=f"line 4: '{wrong}' in column 'x' is not a date"):
            column(["25/02/2024", "26/02/2024", wrong])


def test_booleans_in_any_case(column):
    assert column(["TRUE", "false", "True"]).tolist() == [True, False, True]


@pytest.mark.parametrize("slip", ["Red", "red.", "ｒｅｄ"])
def test_a_rare_spelling_joins_the_usual_one(load, slip):
    with pytest.warns(ReadWarning, match=f"line 5: '{slip}' in column 'colour' is read as 'red'"):
        pd.testing.assert_frame_equal(load(with_cell(3, 2, slip)), EXPECTED)
    assert load(with_cell(3, 2, slip), nominal=["colour"])["colour"][3] == slip


def test_a_row_of_totals_is_left_out(load):
    total = [str(EXPECTED["length"].sum()), "", "Total", ""]
    with pytest.warns(ReadWarning, match="line 32 holds totals"):
        pd.testing.assert_frame_equal(load(text([HEADER, *ROWS, total])), EXPECTED)
    assert len(load(CLEAN + "1.5,2,Total,yes\n")) == N + 1


def test_a_category_called_total_is_a_row(load):
    assert len(load("loss,x,c\ntotal,1,a\npart,2,b\ntotal,3,a\n")) == 3
    assert len(load("loss,flag,c\nnone,1,a\npart,0,b\ntotal,1,a\n")) == 3


@pytest.mark.parametrize("remark", ["|1x3 validator", "# a, b", "Spring survey, by hand"])
def test_a_remark_above_rows_without_names(load, remark):
    pd.testing.assert_frame_equal(
        load(f"{remark}\n{text(ROWS)}", header=0), load(text(ROWS), header=0)
    )


@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        ("cp1251", ["Москва", "Казань"]),
        ("cp932", ["東京", "髙島屋です"]),
        ("gbk", ["北京", "上海"]),
        ("cp1254", ["kadın", "Eskişehir"]),
    ],
)
def test_other_scripts(load, encoding, words):
    content = text([["x", "class"], *([str(i), words[i % 2]] for i in range(60))])
    assert load(content.encode(encoding))["class"][:2].tolist() == words


@pytest.mark.parametrize("header", ["x,name,class", "id,item,type", "Menge,Preis,Klasse"])
@pytest.mark.parametrize("sign", "£€¥")
def test_western_prices_are_numbers_whichever_code_page_is_chosen(load, header, sign):
    rows = [[f"0.{i}", f"{sign}{i % 7}.50", "ab"[i % 2]] for i in range(200)]
    read = load(text([[header], *rows]).encode("cp1252"))
    assert read.iloc[:, 1].tolist() == [i % 7 + 0.5 for i in range(200)]


@pytest.mark.parametrize("encoding", ["cp1250", "iso8859-2", "cp852"])
def test_a_misjudged_code_page_changes_no_row_and_joins_no_categories(encoding):
    words = ["mały", "maly", "Łódź", "łódź", "Žďár", "síť", "síš"]
    content = text([["x", "town", "c"], *([f"{i}.5", words[i % 7], "a"] for i in range(70))])
    table, stream = parse_table(content.encode(encoding), ReadOptions()), io.BytesIO()
    codes = table.split(None, ReadOptions())[0]["town"].factorize()[0]
    table.write(np.arange(70), stream)
    assert (codes.tolist(), stream.getvalue()) == ([*range(7)] * 10, content.encode(encoding))


@pytest.mark.parametrize("columns", [slice(None), slice(2), slice(2, None)])
def test_a_file_without_names_loses_no_row(load, columns):
    content = text([row[columns] for row in ROWS])
    with pytest.warns(ReadWarning, match="line 1 looks like data"):
        read = load(content)
    assert len(read) == N
    pd.testing.assert_frame_equal(load(content, header=0), read)
    assert len(load(content, header=1)) == N - 1


def test_a_first_row_with_gaps_is_not_a_title(load):
    with pytest.warns(ReadWarning, match="line 1 looks like data"):
        assert len(load(text([["1.5", "", "", "yes"], *ROWS]))) == N + 1


@pytest.mark.parametrize("names", [["0", "1", "2"], ["2019", "2020", "class"], ["", "a", "class"]])
def test_numbers_and_blanks_can_be_names(load, names):
    read = load(text([names, *([str(i), str(i % 4), str(i % 2)] for i in range(5, 25))]))
    assert (list(read), len(read)) == ([names[0] or "column_1", *names[1:]], 20)


def test_repeated_names_are_told_apart(load):
    with pytest.warns(ReadWarning, match="column 2 repeats the name 'x'"):
        assert list(load("x,x,class\n1,2,a\n3,4,b\n")) == ["x", "x_2", "class"]


def test_columns_are_chosen_by_name(load):
    assert list(load(CLEAN, "Colour", use=["count,length"])) == ["length", "count", "colour"]
    with pytest.raises(ReadError, match="Did you mean 'colour'"):
        load(CLEAN, "color")
    with pytest.raises(ReadError, match="'class' is the class"):
        load(CLEAN, "class", use=["class"])


def test_a_path_is_neither_a_pattern_nor_an_address(tmp_path):
    (tmp_path / "a1.csv").write_bytes(CLEAN.encode())
    with pytest.raises(FileNotFoundError):
        isel.load(tmp_path / "a*.csv")
    with pytest.raises(OSError, match="file:"):
        isel.load((tmp_path / "a1.csv").as_uri())


@given(
    st.lists(st.text("ab ,;\t|'\"\n\\é", max_size=6), min_size=8, max_size=12),
    st.sampled_from(",;\t|"),
)
def test_any_text_that_csv_writes_is_read_back(words, delimiter):
    cells = [f"<{word}>" for word in words]
    content = io.StringIO()
    rows = [[i + 0.5, cell, i % 2] for i, cell in enumerate(cells)]
    csv.writer(content, delimiter=delimiter).writerows([["x", "text", "class"], *rows])
    options = ReadOptions(nominal=["text"])
    X, _ = parse_table(content.getvalue().encode(), options).split(None, options)
    assert X["text"].tolist() == cells
