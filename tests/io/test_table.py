import gzip

import numpy as np
import pandas as pd
import polars as pl
import pytest
from oracles import Draws
from simulated_files import CLEAN, RESAVED, TABLE, assert_same

import eigenpanel as ep


@pytest.mark.parametrize("form", RESAVED)
def test_a_resaved_file_reads_like_the_clean_one(read, form):
    assert_same(read(RESAVED[form]))


def test_gzip(read):
    assert_same(read(gzip.compress(CLEAN.encode()), "table.csv.gz"))


@pytest.mark.parametrize(
    "write",
    [
        lambda path: TABLE[::-1].to_parquet(path),
        lambda path: TABLE.to_period("D").to_parquet(path),
        lambda path: TABLE.reset_index().sample(frac=1, random_state=0).to_parquet(path),
        lambda path: TABLE.set_axis(TABLE.index.strftime("%m/%d/%Y")).to_parquet(path),
        lambda path: TABLE.set_axis(TABLE.index.strftime("%Y%m%d").astype(int)).to_parquet(path),
        lambda path: (
            pl.from_pandas(TABLE.reset_index()).cast({"Date": pl.Date}).write_parquet(path)
        ),
    ],
)
def test_parquet(tmp_path, write):
    write(tmp_path / "table.PARQUET")
    assert_same(ep.read_table(tmp_path / "table.PARQUET"))


def test_what_was_left_out_is_said(read):
    frame = read("A title\ndate,a,note,b\n2024-01-03,1,x,ND\n2024-01-02,.,y,\n2024-01-01,3,z,4\n")
    np.testing.assert_array_equal(frame, [[3, 4], [1, np.nan]])
    assert frame.attrs["notes"] == (
        "Read table.csv: 2 rows of 2 series, from 2024-01-01 to 2024-01-03.",
        "Sorted the rows oldest first.",
        "Skipped 1 line of titles, totals or remarks.",
        "Left out 1 column of text: 'note'.",
        "Dropped 1 row with no value (2024-01-02).",
    )


def test_files_without_dates(read):
    assert read("state,a,b\nOhio,1,2\nUtah,3,4\n").loc["Utah"].tolist() == [3, 4]
    assert read(",7203,6758\n0,1,2\n1,3,4\n").to_numpy().tolist() == [[1, 2], [3, 4]]
    assert list(read("state,a,b\nOhio,1,2\nUtah,3,4\nTOTAL,4,6\n").index) == ["Ohio", "Utah"]
    assert read("a,b\n2001,2\n2002,4\n").shape == (2, 2)


def test_columns_are_chosen_in_any_letter_case(read):
    assert_same(read(CLEAN, columns=["s&p 500", "2 YR"]), TABLE[["S&P 500", "2 Yr"]])
    with pytest.raises(ep.InputError, match=r"named '2 Year'\. Did you mean '2 Yr'"):
        read(CLEAN, columns=["2 Year"])


def test_an_open_decimal_mark_is_refused_until_it_is_given(read):
    text = "a;b\n1,234;1.500\n2,345;7\n"
    with pytest.raises(ep.InputError, match=r"'1,234' the mark may set off.*--decimal"):
        read(text)
    assert read(text, decimal=",").iloc[0].tolist() == [1.234, 1500]
    assert read(text, decimal=".").iloc[0].tolist() == [1234, 1.5]


ROWS = "2024-01-01,1,2\n2024-01-02,3,4\n"
REFUSED = {
    "It is empty": "\n\n",
    "a header but no rows|no rows with numbers": "date,a,b\n",
    "Line 1 holds data": ROWS,
    "Line 2 holds data": "state,,b\nOhio,1.5,2\nUtah,3,4\n",
    "Column 2 has numbers but no name": "state,,b,c\nOhio,1.5,2,3\nUtah,3,4,5\n",
    "Lines 1 and 2 both look like headers": "state,a,b\nwhat,x,y\nOhio,1,2\nUtah,3,4\n",
    "Line 2: '2024-01-0x' is not a date": f"date,a,b\n2024-01-0x,5,5\n{ROWS}",
    "Line 2: 'soon' is not a date": f"date,a,b\nsoon,0.5,5\n{ROWS}",
    "Line 2: the date is missing": f"date,a,b\n,5,5\n{ROWS}",
    "Line 2: 'oops' in column 'a'": "date,a\n2023-12-31,oops\n2024-01-01,1\n2024-01-02,2\n",
    "Line 5: 'x' in column 'a'": f"date,a,b\n{ROWS}2024-01-03,1,1\nHoliday,x,y\n2024-01-05,1,1\n",
    "It has several date columns": ",a,,b\n"
    + "2024-01-01,1,2024-01-02,2\n2024-01-02,1,2024-01-03,2\n",
    "several date columns": "date,a,date.1,b\n2024-01-01,1,2024-01-02,2\n",
    "In '1.002' the mark may set off": "date;a\n15.01.2024;987\n16.01.2024;1.002\n",
    "Line 4 has 1 cell": f'date,a,b\n{ROWS}"Jan 4, 2024"',
    "duplicate labels: 'a'": "date,a,a\n" + ROWS,
    "Line 5: 'oops' in column 'b' is not a number": f"date,a,b\n\n{ROWS}2024-01-03,5,oops\n",
    "Line 4 has 2 cells but the header has 3": f"date,a,b\n{ROWS}2024-01-03,5",
    "Line 4 has the duplicate date 2024-01-01": f"date,a,b\n{ROWS}2024-01-01,5,6\n",
    "Line 4: the date is missing": f"date,a,b\n{ROWS},5,6\n",
    "Line 4: 'soon' is not a date": f"date,a,b\n{ROWS}soon,4,6\n",
    "Line 2: '8' in column 'b' is not a transformation": f"date,a,b\nTransform:,5,8\n{ROWS}",
    "no column of numbers": "a,b\nx,y\nz,w\n",
    "no columns separated": "just\nsome words\n",
    "not UTF-8 text.*--encoding": CLEAN.encode("utf-16"),
    "over the limit": "a," * (1 << 22),
}


@pytest.mark.parametrize("message", REFUSED)
def test_refusals_name_their_cause(read, message):
    with pytest.raises(ep.InputError, match=message):
        read(REFUSED[message])


def test_a_wrong_decimal_mark_is_refused(read):
    with pytest.raises(ep.InputError, match="not a number with the decimal mark ','"):
        read(CLEAN, decimal=",")


def test_digit_dates_under_any_name(read):
    assert_same(
        read(TABLE[::-1].to_csv(date_format="%Y%m%d", index_label="dt")), TABLE.rename_axis("dt")
    )


def test_a_parquet_index_is_never_a_series(tmp_path):
    values = TABLE.reset_index(drop=True)
    values.set_axis(pd.RangeIndex(2024, 1994, -1, name="year")).to_parquet(tmp_path / "t.pq")
    assert ep.read_table(tmp_path / "t.pq").loc["2024-01-01"].tolist() == values.iloc[0].tolist()
    values.set_axis(pd.Index(np.arange(30) ** 2, name="permno")).to_parquet(tmp_path / "t.pq")
    assert ep.read_table(tmp_path / "t.pq").loc[841].tolist() == values.iloc[29].tolist()


def test_a_very_wide_file(read):
    wide = pd.DataFrame(Draws(1).N((3, 8000)), TABLE.index[:3]).add_prefix("s")
    assert_same(read(wide.to_csv()), wide)
