import datetime
import io
import subprocess
import sys

import numpy as np
import openpyxl
import pytest

from conjucheck.files import source, workbook
from conjucheck.files.table import read_columns
from conjucheck.files.text import printable
from conjugate.errors import InputError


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
        ("g,y\nA,1\nB,5\nMean,3\nMax,5\n", "y", "line 4: 'Mean' .* more rows follow"),
        ("<5\n6\n7\n", None, "line 1: '<5'"),
        ("g,y\nA,<5\nB,6\n", None, "line 2: '<5'"),
        ("y\n12 kg\n13 kg\n", None, "line 2: '12 kg'"),
        ("x,y\n1,2\n\n3\n4,5\n", "y", "line 4: '3' has 1 cell"),
        ("g,y\nA,2\nB,3,5\nC,5\n", "y", "line 3: .* has 3 cell"),
        ("x,y\n1,2,5\n2,3,5\n", "y", "line 2: .* has 3 cell"),
        ('y,g\n1,A\n2,"B\n3,C\n', "y", "line 3: a quote is never closed"),
        ("g;y\nA;1.234\nB;2.345\n", "y", "--decimal"),
        ("g,y\nA,1\nB,2\nTotal,9\n", "y", "line 4: 'Total' looks like a summary"),
        ("1.5\n2.25\n3\n6.75\n", None, "line 4: the last row equals the sum"),
        ("y\n12\n31\n20\n63\n", "y", "line 5: the last row equals the sum"),
        ("g,y\n" + "A,1\n" * 50 + "A,\x1b[2J\n", "y", r"'\\x1b\[2J'"),
        (bytes(range(256)) * 4, "y", "not a text file"),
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
        "g,y\nA,1\nA,2\nB,4\nB,6\n\nMean,3.3\nSD,2.2\n",
        "g,y\nA,1\nA,2\nA total,3\nB,4\nB,6\nB total,10\nGrand Total,13\n",
        "g,y\nTotal,13\nA,1\nA,2\nB,4\nB,6\n",
        "id,y\n1,1\n2,2\n3,4\n4,6\n,13\n",
        "g,y\nA,1\nA,2\nB,4\nB,6\n,3.25\n",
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
        ("0\n1\n0\n0\n1\n", 5, 0),
        ("0\n0\n0\n0\n", 4, 0),
        ("2.5\n2.5\n2.5\n2.5\n", 4, 0),
        ("1\n0\n1\n2\n", 4, 1),
        ("knee,y\ntotal,5\npartial,7\ntotal,4\n", 3, 1),
    ],
)
def test_ordinary_data_are_not_taken_for_totals(save, text, count, notes):
    columns = read_columns(save(text), [None])
    assert (len(columns.rows), len(columns.notes)) == (count, notes)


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
    for path in (save("1\n" * len(book)), "-", save(book, "data.xlsx")):
        with pytest.raises(InputError, match="more than the limit"):
            read_columns(path, [None])


def test_reading_does_not_import_pandas(save):
    paths = [
        save("g;y\nA;1.000,5\n\nB;NA\nC;2\nTotal;1002,5\n"),
        save(xlsx(A=[["g", "y"], [1, 2]]), "b"),
    ]
    script = (
        "import sys; from conjucheck.files.table import read_columns;"
        "[read_columns(path, ['y'], ['g']) for path in sys.argv[1:]];"
        "print('pandas' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", script, *paths]).strip() == b"False"


def test_printable():
    assert printable("é\x1b[31m\n\u202e\x9b体") == r"é\x1b[31m\n\u202e\x9b体"
