import datetime
import gzip
import io
import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import openpyxl
import pandas as pd
import pytest

from conjucheck.files import source, table, workbook
from conjucheck.files.text import printable
from conjugate.errors import InputError


def read_columns(path, numeric, labels=(), **options):
    file = source.UserFile(path, **options)
    return SimpleNamespace(**vars(table.read_columns(file, numeric, labels)), notes=file.notes)


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ("g,y\nA,0.435\nB,2.87\n", [2, 3]),
        ("g\ty\r\nA\t0.435\r\nB\t2.87", [2, 3]),
        ("g,y\rA,0.435\rB,2.87\r", [2, 3]),
        ("g;y\nA;0,435\nB;2,87\n", [2, 3]),
        ('g,y\nA,"0,435"\nB,"2,87"\n', [2, 3]),
        ("\ufeff G , Y \n A , 0.435\nB, 2.87 \n", [2, 3]),
        ("Wings, 1981\n\ng;y\nA;0,435\n\n;\n  \nB;2,87\n", [4, 8]),
        ("Wings,\nRows,2\n\ng,y\nA,0.435\nB,2.87\n,\n", [5, 6]),
        ("sep=;\ng;y\nA;0,435\nB;2,87\n", [3, 4]),
        ('"","g","y"\n"1","A",0.435\n"2","B",2.87\n', [2, 3]),
        ('"g" "y"\n"1" "A" 0.435\n"2" "B" 2.87\n', [2, 3]),
        ('"g","y"\n"1","A",0.435\n"2","B",2.87\n', [2, 3]),
        ("g      y\n A  0.435\n B   2.87\n", [2, 3]),
        ("g,y\nA,0.435,\nB,2.87,\n", [2, 3]),
        ('g,y,note\nA,0.435,"two\nlines"\nB,2.87,\n', [2, 4]),
        ("g,y\nA,4.35E-1\nB,+2.87\nTotal,3.305\n", [2, 3]),
    ],
)
def test_layouts_give_the_clean_result(save, text, rows):
    columns = read_columns(save(text), ["y"], ["g"])
    assert columns.numbers[0].tolist() == [0.435, 2.87]
    assert columns.labels[0].tolist() == ["A", "B"]
    assert (columns.rows.tolist(), columns.skipped) == (rows, 0)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
def test_encodings(save, encoding):
    path = save("Größe;Ort\n1,5;Zürich\n2,5;Genève\n", encoding=encoding)
    columns = read_columns(path, ["größe"], ["ort"])
    assert columns.names == ["Größe", "Ort"]
    assert columns.labels[0].tolist() == ["Zürich", "Genève"]


def test_an_accent_far_down_the_file(save):
    columns = read_columns(save("g,y\n" + "A,1\n" * 60_000 + "Zürich,2\n"), ["y"], ["g"])
    assert columns.labels[0][-1] == "Zürich"


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("1.64\n1.7\n1.72\n", [1.64, 1.7, 1.72]),
        ("7", [7]),
        ("NA\n3\n5\n", [3, 5]),
        ("1,64\n2\n1,72\n", [1.64, 2, 1.72]),
        ("wing\n1,64\n1,7\n", [1.64, 1.7]),
        ("wing length\n1,64\n1,7\n", [1.64, 1.7]),
        ("wing length\n1.64\n1.7\n", [1.64, 1.7]),
        ("Wings, 1981\n\ny\n1,64\n1,7\n", [1.64, 1.7]),
        ("name,y\nSmith; J,1\nLee; K,2\nWu; A,4\n", [1, 2, 4]),
        ("Length, mm\n1.64\n1.7\n", [1.64, 1.7]),
        ("Midges\n\nwing\n1.64\n1.7\n", [1.64, 1.7]),
        ("Midges\ng,wing\nA,1.64\nB,1.7\n", [1.64, 1.7]),
        ('"","x"\n"1",1.64\n"2",1.7\n', [1.64, 1.7]),
        ("y\n1.234\n2.345\n", [1.234, 2.345]),
        ("g;y\nA;1.234,5\nB;−1\u00a0000\n", [1234.5, -1000]),
        ('g,y\nA,"1,234.5"\nB,12\n', [1234.5, 12]),
        ("y\nTRUE\nfalse\nTrue\n", [1, 0, 1]),
    ],
)
def test_the_only_number_column(save, text, values):
    assert read_columns(save(text), [None]).numbers[0].tolist() == values


def test_decimal_commas_beside_semicolons(save):
    path = save("w, mm;h, mm\n0,435;2,87\n1,234;2,5\n" + "1,5;3,5\n" * 8)
    numbers = read_columns(path, ["h, mm", "w, mm"]).numbers
    assert [column[:2].tolist() for column in numbers] == [[2.87, 2.5], [0.435, 1.234]]
    assert read_columns(save("0,435;2,87\n"), ["column 1"]).numbers[0].tolist() == [0.435]


@pytest.mark.parametrize("text", ["g;y\nA;1,234\nB;2,345\n", "y\n1,234\n2,345\n", "1,234\n2,345"])
def test_an_ambiguous_mark_needs_the_option(save, text):
    path = save(text)
    with pytest.raises(InputError, match=r"line \d.*1,234.*--decimal"):
        read_columns(path, [None])
    assert read_columns(path, [None], decimal=",").numbers[0].tolist() == [1.234, 2.345]
    assert read_columns(path, [None], decimal=".").numbers[0].tolist() == [1234, 2345]


def test_floats_are_correctly_rounded(save):
    rng = np.random.default_rng(1)
    texts = [f"{x:.20e}" for x in rng.normal(size=2000) * 10.0 ** rng.integers(-300, 300, 2000)]
    texts += ["9007199254740993", "2.2250738585072011e-308"]
    assert read_columns(save("\n".join(texts)), [None]).numbers[0].tolist() == [*map(float, texts)]


def test_missing_cells_are_counted_and_labels_stay_as_typed(save):
    path = save("g,y,z\n01,1,\n1,NA,x\n\n1,,x\nNA,4,x\n,5,x\nNone,7,x\n")
    columns = read_columns(path, ["y"], ["g"])
    assert columns.labels[0].tolist() == ["01", "None"]
    assert (columns.rows.tolist(), columns.skipped) == ([2, 8], 4)
    assert "'NA' was read as missing" in columns.notes[0]


@pytest.mark.parametrize(
    "cell",
    ["inf", "1e999", "<5", "12 kg", "2020-01-02", "1.2.2020", "#DIV/0!", "0x10", "5%", "2,5"],
)
def test_other_text_is_an_error_with_its_line(save, cell):
    with pytest.raises(InputError, match=r"data.csv, line 4: .* in column 'y'"):
        read_columns(save(f"g;y\nA;1.5\n\nB;{cell}\nC;2.5\n"), ["y"])


@pytest.mark.parametrize(
    ("text", "column", "message"),
    [
        ("", "y", "is empty"),
        ("g,y\n", "y", "no data"),
        ("g,y\nA,NA\n", "y", "every row is empty or NA"),
        ("g,y\nA,1\n", "z", "no column is named 'z'.*'g', 'y'"),
        ("g,y\nA,1\n", "A", "no column is named 'A'"),
        ("x,y\n1,2\n", None, "several columns.*'x', 'y'"),
        ("y,y\n1,2\n", "y", "columns 1 and 2"),
        ("A,1\nB,2\n", None, "name or its first value"),
        ("about 1.5\n6\n7\n", None, "line 1: 'about 1.5'"),
        ("g,y\nA,1\nB,5\nMean,3\nMax,5\n", "y", "line 4: .* more rows follow.*--skip 4-5"),
        ("<5\n6\n7\n", None, "line 1: '<5'"),
        ("g,y\nA,<5\nB,6\n", None, "line 2: '<5'"),
        ("y\n12 kg\n13 kg\n", None, "'12' could be.*--sep"),
        ("x,y\n1,2\n\n3\n4,5\n", "y", "line 4: '3' has 1 cell"),
        ("g,y\nA,2\nB,3,5\nC,5\n", "y", "line 3: .* has 3 cell"),
        ("x,y\n1,2,5\n2,3,5\n", "y", "line 2: .* has 3 cell"),
        ('y,g\n1,A\n2,"B\n3,C\n', "y", "line 3: a quote is never closed"),
        ("g;y\nA;1.234\nB;2.345\n", "y", "--decimal"),
        ("g,y\nA,1\nB,2\nTotal,9\n", "y", "line 4: .* does not equal one"),
        ("id,y\n1,1\n2,2\n3,4\n4,6\n,13\n", "y", "line 6: has no label.*--skip 6-6"),
        ("g,y\nA,1\nA,2\nB,4\nB,6\n,3.25\n", "y", "line 6: has no label"),
        ("y\nyes\nno\nmaybe\nno\n", "y", "line 4: 'maybe'"),
        ("sex\nF\nM\nF\n", "sex", "not a finite number"),
        ("A,yes\nB,no\nC,no\n", None, "name or its first value"),
        ("Y\nN\nN\n", None, "name or its first value"),
        ("1,5\n2,5\n", None, "one number or two columns.*--decimal.*--sep"),
        (gzip.compress(b"y\n1\n2\n", mtime=0)[:-9], "y", "damaged gzip"),
        (b"PAR1\x15 cut off", "y", "damaged Parquet"),
        ("g,y\n" + "A,1\n" * 50 + "A,\x1b[2J\n", "y", r"'\\x1b\[2J'"),
        (bytes(range(256)) * 4, "y", "is not text.*--encoding"),
        (b"PK\x03\x04 cut off", "y", "cannot be opened as a workbook"),
    ],
)
def test_errors_name_the_file_and_cause(save, text, column, message):
    with pytest.raises(InputError, match=f"data.csv.*{message}"):
        read_columns(save(text), [column])


@pytest.mark.parametrize(
    "text",
    [
        "g,y\nA,1\nA,2\nB,4\nB,6\nSumme,13\n",
        "g,y\nA,1\nA,2\nB,4\nB,6\n\nSum,13\nMean,3.3\n",
        "g,y\nA,1\nA,2\nA total,3\nB,4\nB,6\nB total,10\nGrand Total,13\n",
        "g,y\nTotal,13\nA,1\nA,2\nB,4\nB,6\n",
    ],
)
def test_summary_rows_are_left_out_with_a_note(save, text):
    columns = read_columns(save(text), ["y"])
    assert (columns.numbers[0].tolist(), columns.skipped) == ([1, 2, 4, 6], 0)
    assert "left out" in columns.notes[0]


@pytest.mark.parametrize(
    ("text", "count", "notes"),
    [
        ("1\n2\n3\n", 3, 0),
        ("1\n0\n0\n0\n1\n", 5, 0),
        ("0\n1\n1\n", 3, 1),
        ("10\n12\n9\n31\n", 4, 0),
        ("state,y\nOH,12\nPA,7\nNY,9\nSD,9\n", 4, 0),
        ("leukaemia,y\nAML,12\nCML,7\nALL,19\n", 3, 0),
        ("2.5\n2.5\n2.5\n2.5\n", 4, 0),
        ("1\n0\n1\n2\n", 4, 0),
        ("knee,y\ntotal,5\npartial,7\ntotal,4\n", 3, 1),
    ],
)
def test_ordinary_data_are_not_taken_for_totals(save, text, count, notes):
    columns = read_columns(save(text), [None])
    assert (len(columns.rows), len(columns.notes)) == (count, notes)


@pytest.mark.parametrize("name", [None, 2019])
@pytest.mark.parametrize("values", [[80.2, 80.1, 0, 86.3], [12, 7, 9]])
def test_a_number_as_header_is_never_taken_for_data_in_silence(save, name, values):
    series = pd.Series(values, name=name)
    path = save(series.to_csv(index=False))
    with pytest.raises(InputError, match=r"line 1: .* header.*--skip 1; if it is data, --skip 0"):
        read_columns(path, [None])
    assert read_columns(path, [None], skip=(range(1, 2),)).numbers[0].tolist() == values
    assert read_columns(path, [None], skip=(range(1, 1),)).numbers[0].tolist()[1:] == values
    assert read_columns(path, [str(name or 0)]).numbers[0].tolist() == values


def test_a_pandas_series_with_its_index(save):
    path = save(pd.Series([80.2, 80.1]).to_csv())
    assert read_columns(path, [None]).numbers[0].tolist() == [80.2, 80.1]


@pytest.mark.parametrize("column", ["y", None])
@pytest.mark.parametrize(
    "body",
    [
        "y\n1.5\n2\n4\n",
        "g,y\nNew York,1.5\nEl Paso,2\nSan Jose,4\n",
        "g;y\nA;1,5\nB;2\nC;4\n",
        "g y\nA 1.5\nB 2\nC 4\n",
    ],
)
def test_a_long_preamble(save, body, column):
    settings = "".join(f"Instrument setting {letter}: on\n" for letter in "abcdefghijklmnopqrst")
    columns = read_columns(save(settings + body), [column])
    assert (columns.numbers[0].tolist(), columns.rows.tolist()) == ([1.5, 2, 4], [22, 23, 24])


@pytest.mark.parametrize("words", ["yes no", "T F", "Yes NO", "Y N"])
@pytest.mark.parametrize(
    ("text", "column"),
    [("cured\n{0}\n{1}\n\nNA\n{1}\n", None), ("No,y\n1,{0}\n2,{1}\n3,{1}\n", "y")],
)
def test_yes_and_no(save, words, text, column):
    path = save(text.format(*words.split()))
    assert read_columns(path, [column]).numbers[0].tolist() == [1, 0, 0]


@pytest.mark.parametrize("text", ["yes\nno\n\nno\n", "T\nF\nF\n", "sex,y\nF,1\nF,0\nF,0\n"])
def test_words_are_told_from_a_header_and_from_labels(save, text):
    assert read_columns(save(text), [None]).numbers[0].tolist() == [1, 0, 0]


def test_a_second_header_row_says_how_to_skip_it(save):
    rows = [["id", "Q1"], ["Who?", "How many,\nin all?"], ["a", 3], ["b", 5]]
    text = pd.DataFrame(rows).to_csv(header=False, index=False)
    for path, last in ((save(text), 3), (save(xlsx(A=rows), "b.xlsx"), 2)):
        with pytest.raises(InputError, match=f"second header row.* --skip 2-{last};"):
            read_columns(path, ["Q1"])
        assert read_columns(path, ["Q1"], skip=(range(2, last + 1),)).numbers[0].tolist() == [3, 5]


def test_the_user_can_name_separator_and_encoding(save):
    path = save("πόλη:ύψος\nΑθήνα:1,5\nΠάτρα:2\n", encoding="cp1253")
    with pytest.raises(InputError, match="--sep, --encoding or --skip"):
        read_columns(path, ["ύψος"])
    columns = read_columns(path, ["ύψος"], ["πόλη"], sep=":", encoding="cp1253")
    assert (columns.numbers[0].tolist(), columns.labels[0][0]) == ([1.5, 2], "Αθήνα")


def test_gzip_and_parquet(save):
    frame = pd.DataFrame(
        {"g": pd.Categorical(list("abc")), "y": [1.234, None, 0.1 + 0.2], "z": [[1], [], [2]]},
        index=[7, 3, 5],
    )
    for content in (gzip.compress(frame[["g", "y"]].to_csv().encode()), frame.to_parquet()):
        columns = read_columns(save(content), [None], ["g"])
        assert columns.numbers[0].tolist() == [1.234, 0.1 + 0.2]
        assert (columns.labels[0].tolist(), columns.skipped) == (["a", "c"], 1)


def test_a_stored_number_is_not_read_as_text(save):
    path = save(xlsx(A=[["y"], [1.234], ["2,5"], [1e-300]]), "data.xlsx")
    assert read_columns(path, ["y"]).numbers[0].tolist() == [1.234, 2.5, 1e-300]


def pipe(monkeypatch, data):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data)))


def test_standard_input(monkeypatch):
    pipe(monkeypatch, b"3\n5\n")
    assert read_columns("-", [None]).numbers[0].tolist() == [3, 5]


def xlsx(**sheets):
    book, file = openpyxl.Workbook(), io.BytesIO()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(file)
    return file.getvalue()


@pytest.mark.parametrize("decimal", [None, ","])
def test_workbook(save, decimal):
    rows = [[], [None, "Wings"], [None, "g", "y"], [None, 1, 1.234], [], [None, "a\nb", True]]
    path = save(xlsx(Notes=[["Read me"]], Data=[*rows, [None, "c", "NA"]]), "data.xlsx")
    columns = read_columns(path, ["y"], ["g"], decimal=decimal)
    assert columns.numbers[0].tolist() == [1.234, 1]
    assert columns.labels[0].tolist() == ["1", "a b"]
    assert (columns.rows.tolist(), columns.skipped) == ([4, 6], 1)


def test_choosing_a_sheet(save):
    path = save(xlsx(Old=[["y"], [1]], New=[["y"], [2]]), "data.xlsx")
    assert read_columns(path, ["y"], sheet="new").numbers[0].tolist() == [2]
    for sheet in (None, "Other"):
        with pytest.raises(InputError, match="'Old', 'New'"):
            read_columns(path, ["y"], sheet=sheet)


@pytest.mark.parametrize("cell", ["#DIV/0!", datetime.date(2020, 1, 2)])
def test_workbook_errors_and_dates(save, cell):
    with pytest.raises(InputError, match=f"sheet 'Data', row 3: '{cell}"):
        read_columns(save(xlsx(Data=[["y"], [1], [cell]])), ["y"])


def test_size_limits(save, monkeypatch):
    book = xlsx(Data=[["y"], *[[1]] * 1000])
    monkeypatch.setattr(source, "MAX_BYTES", len(book))
    monkeypatch.setattr(workbook, "MAX_UNPACKED_BYTES", len(book))
    pipe(monkeypatch, b"1\n" * len(book))
    bomb = save(gzip.compress(b"1\n" * len(book)), "data.gz")
    for path in (save("1\n" * len(book)), "-", save(book, "data.xlsx"), bomb):
        with pytest.raises(InputError, match="more than the limit"):
            read_columns(path, [None])


def test_reading_does_not_import_pandas(save):
    paths = [
        save("g;y\nA;1.000,5\n\nB;NA\nC;2\nTotal;1002,5\n"),
        save(xlsx(A=[["g", "y"], [1, 2]]), "b"),
    ]
    script = (
        "import sys; from conjucheck.files.table import UserFile, read_columns;"
        "[read_columns(UserFile(path), ['y'], ['g']) for path in sys.argv[1:]];"
        "print('pandas' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", script, *paths]).strip() == b"False"


def test_printable():
    assert printable("é\x1b[31m\n\u202e\x9b体") == r"é\x1b[31m\n\u202e\x9b体"
