import bz2
import gzip
import io
import subprocess
import sys

import openpyxl
import pandas as pd
import pytest
from simulated_files import CLEAN, LAYOUTS, LONG, TABLE, assert_same, workbook, zipped

import eigenpanel as ep

PACKED = {
    "text": CLEAN.encode(),
    "gzip": gzip.compress(CLEAN.encode()),
    "bzip2": bz2.compress(CLEAN.encode()),
    "zip": zipped({"a.csv.gz": gzip.compress(CLEAN.encode())}),
    "Parquet": TABLE.to_parquet(),
    "workbook": LAYOUTS["workbook"],
}


@pytest.mark.parametrize("form", PACKED)
def test_standard_input(monkeypatch, form):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(PACKED[form])))
    frame = ep.read_table("-")
    assert_same(frame)
    assert frame.attrs["notes"][0].startswith("Read standard input: 30 rows")


@pytest.mark.parametrize("form", list(PACKED)[1:])
def test_a_cut_off_download(read, form):
    with pytest.raises(ep.InputError, match=r"Cannot read .*table\.csv"):
        read(PACKED[form][:-30])


@pytest.mark.parametrize("encoding", ["utf-16", "shift_jis"])
def test_encodings(read, encoding):
    assert_same(read(gzip.compress(CLEAN.encode(encoding)), encoding=encoding))
    with pytest.raises(ep.InputError, match="--encoding must name a text encoding"):
        read(CLEAN, encoding="hex")


@pytest.mark.parametrize(
    "content",
    [
        zipped({"First": CLEAN, "Second": (2 * TABLE).to_csv()}),
        workbook({"First": TABLE, "Second": 2 * TABLE}),
    ],
    ids=["zip", "workbook"],
)
def test_members_and_sheets(read, content):
    assert (
        read(content)
        .attrs["notes"][1]
        .endswith("'First'. --table chooses among the others: 'Second'.")
    )
    for asked in "second", "Sec", 2, "Second/1":
        assert_same(read(content, table=asked), 2 * TABLE)
    with pytest.raises(ep.InputError, match=r"No table matches 'third'.*'First', 'Second'"):
        read(content, table="third")


def test_a_lone_member_passes_the_choice_on(read):
    content = zipped({"rates.csv": f"Level\n{CLEAN}\nDouble\n{(2 * TABLE).to_csv()}"})
    assert_same(read(content, table="double"), 2 * TABLE)
    assert_same(read(content, table="rates"))


def test_a_sheet_names_the_row_of_a_stray_word(read):
    frame = TABLE.astype(object)
    frame.iloc[4, 0] = "two\nlines"
    with pytest.raises(ep.InputError, match="Line 8: 'two lines' in column '2 Yr'"):
        read(workbook({"Rates": frame}, startrow=2))


def test_text_in_a_sheet_does_not_change_its_numbers(read):
    content = workbook({"Rates": pd.DataFrame({"a": [1.234, 2.345], "b": ["1,5", "2,5"]})})
    with pytest.raises(ep.InputError, match="'1,5' in column 'b' is not a number with the decimal"):
        read(content)
    assert read(content, decimal=",").iloc[0].tolist() == [1.234, 1.5]


@pytest.mark.parametrize("cell", ["XFD1048576", "Z1048576"])
def test_a_far_away_cell(read, cell):
    book, out = openpyxl.Workbook(), io.BytesIO()
    book.active["A1"], book.active[cell] = "Date", 1
    book.save(out)
    with pytest.raises(ep.InputError, match="limit of 25,000,000 cells"):
        read(out.getvalue())


def test_bombs(read, monkeypatch):
    monkeypatch.setattr("eigenpanel.io.scratch.FREE_UNPACKED_BYTES", 1 << 20)
    text = b"1,2\n" * (1 << 20)
    for bomb in gzip.compress(text), zipped({"a": text}), zipped({"a": gzip.compress(text)}):
        with pytest.raises(ep.InputError, match="more than the limit of 1 MB"):
            read(bomb)
    nested = CLEAN.encode()
    for _ in range(4):
        nested = gzip.compress(nested)
    with pytest.raises(ep.InputError, match="packed more than 3 times"):
        read(nested)


def test_a_footer_in_another_encoding_far_down(read):
    content = ("a,b\n" + "1,2\n" * 9000 + "Société\n").encode("cp1252")
    with pytest.raises(ep.InputError, match="not UTF-8 text"):
        read(content)
    assert read(content, encoding="cp1252").shape == (9000, 2)


def test_a_long_line_far_down(read):
    with pytest.raises(ep.InputError, match="line over the limit"):
        read("a,b\n" + "1,2\n" * 300 + "1," * (5 << 20))


def test_endless_remarks(read, monkeypatch):
    monkeypatch.setattr("eigenpanel.io.delimited.MAX_REMARKS", 10)
    with pytest.raises(ep.InputError, match="Over 10 of its lines are not rows"):
        read(CLEAN + "remark\n" * 11)


def test_a_pivot_that_is_too_large(read, monkeypatch):
    monkeypatch.setattr("eigenpanel.io.long.MAX_PIVOT_CELLS", 60)
    with pytest.raises(ep.InputError, match="30 dates and 3 series make more than the limit"):
        read(LONG.to_csv(index=False))
    assert read(LONG.to_csv(index=False), columns=["2 Yr", "金利"]).shape == (30, 2)


@pytest.mark.parametrize(
    ("title", "parsed"), [("", ["double"]), ("Yields\n", ["string", "double", "double", "double"])]
)
def test_a_clean_file_is_parsed_once_and_straight_to_floats(write, title, parsed):
    script = """
import sys, pyarrow.csv, eigenpanel.io.table as io
parse = pyarrow.csv.read_csv
def spy(*arguments):
    print(*(table := parse(*arguments)).schema.types)
    return table
pyarrow.csv.read_csv = spy
io.read_table(sys.argv[1])
print("python_calamine" in sys.modules)
"""
    found = subprocess.check_output([sys.executable, "-c", script, write(title + CLEAN)], text=True)
    assert found.split() == [*parsed, "False"]
