import json

import numpy as np
import pandas as pd
import pytest
from simulated_files import BARS, CLEAN, LAYOUTS, LONG, LONG_BARS, NAMES, TABLE, assert_same, rows

import eigenpanel as ep


def said(frame, text):
    return any(text in note for note in frame.attrs["notes"])


@pytest.mark.parametrize("form", LAYOUTS)
def test_every_layout_gives_the_table(read, form):
    frame = read(LAYOUTS[form])
    assert_same(frame, names=False)
    assert json.loads(json.dumps(frame.attrs))["notes"] == list(frame.attrs["notes"])
    chosen = read(LAYOUTS[form], columns=["s&p 500", "2 Yr"])
    assert_same(chosen, TABLE[["S&P 500", "2 Yr"]], names=False)


def test_a_clean_file_has_nothing_to_remark(read):
    assert read(CLEAN).attrs == {
        "notes": ("Read table.csv: 30 rows of 3 series, from 2023-12-20 to 2024-01-18.",)
    }


@pytest.mark.parametrize("label", ["Transform:", "transform", "tcode"])
def test_transformation_codes(read, label):
    text = f"sasdate,{NAMES}\nfactors,1,0,1\n{label},5,2,7\n{rows()}"
    assert read(text).attrs["codes"] == {"2 Yr": 5, "金利": 2, "S&P 500": 7}
    assert read(text, columns="S&P 500").attrs["codes"] == {"S&P 500": 7}
    assert "codes" not in read(f"sasdate,{NAMES}\nfactors,1,1,1\n{rows()}").attrs


STACKED = (
    f"Simulated.\n\nValue weighted, daily\n{CLEAN}\nEqual weighted, daily\n{(2 * TABLE).to_csv()}"
    "\nAnnual\n,1,5\n2022,1.5,2\n2023,3,4\n\nCopyright 2024\n"
)


def test_stacked_tables(read):
    assert_same(first := read(STACKED))
    assert said(first, "others: 'Equal weighted, daily', 'Annual'")
    for asked in "Equal weighted, daily", "EQUAL", 2, "2":
        assert_same(read(STACKED, table=asked), 2 * TABLE)
    assert read(STACKED, table="annual").loc["2023-01-01"].to_dict() == {"1": 3, "5": 4}
    assert_same(read(CLEAN + (2 * TABLE).to_csv(), table=2), 2 * TABLE)


@pytest.mark.parametrize("asked", ["daily", "weekly", 0, 4])
def test_an_unclear_table_lists_the_names(read, asked):
    with pytest.raises(ep.InputError, match=r"--table.*'Value weighted, daily', 'Equal"):
        read(STACKED, table=asked)


def test_errors_further_down_keep_their_line(read):
    with pytest.raises(ep.InputError, match="Line 71: 'oops' in column '5'"):
        read(
            STACKED.replace("2023,3,4", "2023,3,4\n2024,3,4").replace("1.5,2\n", "1.5,oops\n"),
            table=3,
        )
    with pytest.raises(ep.InputError, match="Line 33 has 2 cells"):
        read(TABLE[:9].to_csv() + TABLE[9:].to_csv() + "2024-01-19,1")


def test_titled_tickers_are_not_pages(read):
    frame = read(f"AAA\n{TABLE[:9].to_csv()}\nBBB\n{TABLE[9:].to_csv()}", table="BBB")
    assert_same(frame, TABLE[9:])


@pytest.mark.parametrize(
    "text", [BARS.to_csv(), LONG_BARS.to_csv(index=False)], ids=["wide", "long"]
)
def test_fields(read, text):
    assert read(text).attrs["field"] == "Adj Close"
    assert_same(read(text, field="adjusted_close"))
    assert_same(read(text, field="PX_LAST"), TABLE + 4)
    assert_same(read(text, field="vol."), TABLE + 6)
    assert_same(read(text, columns=["金利 Open"]), (TABLE[["金利"]] + 1).add_suffix(" Open"))
    with pytest.raises(ep.InputError, match=r"no field 'bid'.*--field.*'Open', 'High'"):
        read(text, field="bid")


def test_each_ticker_takes_its_best_close(read):
    frame = read(BARS.drop(columns=("金利", "Adj Close")).to_csv())
    assert_same(frame, TABLE + np.array([0, 4, 0]))
    assert said(frame, "may be unadjusted: '金利'")


def test_levels_without_a_close_are_all_kept(read):
    frame = read(",US,US,UK\n,2Y,5Y,2Y\n" + rows())
    assert_same(frame, TABLE.set_axis(["US 2Y", "US 5Y", "UK 2Y"], axis=1), names=False)
    assert "field" not in frame.attrs


def test_long_format_with_numeric_ids(read):
    text = (
        "PERMNO,date,TICKER,SHRCD,PRC,RET\n010107,20200131,OLD,11,10,C\n010107,20200228,NEW,11,11,0.1\n"
        "010107,20200331,NEW,11,22,1\n14593,20200228,BBB,11,5,0.2\n14593,20200331,BBB,11,6,0.2\n"
    )
    frame = read(text)
    assert list(frame) == ["010107", "14593"]
    np.testing.assert_array_equal(frame, [[10, np.nan], [11, 5], [22, 6]])
    with pytest.raises(ep.InputError, match="Line 2: 'C' in column 'RET'"):
        read(text, field="ret")


def test_long_format_with_two_keys_or_tenors(read):
    both = pd.concat([LONG.assign(field="close"), LONG.assign(field="open", ret=0.0)])
    assert_same(read(both.to_csv(index=False)))
    tenors = dict(zip(TABLE, ["1M", "3M", "1Y"], strict=True))
    frame = read(LONG.replace(tenors).rename(columns={"ticker": "t"}).to_csv(index=False))
    assert_same(frame, TABLE.rename(columns=tenors))


def test_a_repeat_in_long_format_is_named(read):
    with pytest.raises(ep.InputError, match="Line 92 repeats '金利' on 2023-12-21"):
        read(LONG.iloc[[*range(90), 31]].to_csv(index=False))
    with pytest.raises(ep.InputError, match="Line 92 has no name of a series"):
        read(LONG.to_csv(index=False) + "2024-01-01,,5\n")


@pytest.mark.parametrize("repeated", [[4], [4, 5], range(30)])
def test_a_duplicate_date_beside_text_is_not_long_format(read, repeated):
    frame = TABLE.iloc[[*range(30), *repeated]]
    status = ["final"] * 30 + ["revised" if len(repeated) < 30 else "final"] * len(repeated)
    with pytest.raises(ep.InputError, match="Line 32 has the duplicate date"):
        read(frame.assign(day=frame.index.day_name(), status=status).to_csv())


def test_years_across_the_columns(read):
    frame = read(
        '"Data Source","Simulated",\n\n"Country Name","Code","Indicator","2020","2021","2022",\n'
        '"Aland","ALA","GDP","1","","3",\n"Bland","BLA","GDP","4","5","6",\n"C","C","GDP","","","",\n'
    )
    assert (list(frame), list(frame.index.year)) == (["Aland", "Bland"], [2020, 2021, 2022])
    np.testing.assert_array_equal(frame, [[1, 4], [np.nan, 5], [3, 6]])
    assert said(frame, "Left out 'C', with no value")
    frame = read("freq,geo\\TIME_PERIOD\t2023-Q4 \t2024-Q1 \nQ,AT\t1.5 p\t: c\nQ,BE\t2.5 \t3 \n")
    assert frame.loc["2023-10-01"].to_dict() == {"Q,AT": 1.5, "Q,BE": 2.5}


@pytest.mark.parametrize(
    ("text", "dates"),
    [
        ("year,quarter,a\n2023,4,1\n2024,1,2\n", ["2023-10-01", "2024-01-01"]),
        ("Year,Month,a\n2023,1,1\n2024,2,2\n", ["2023-01-01", "2024-02-01"]),
        ("Year,Period,a\n2023,M12,1\n2024,M01,2\n", ["2023-12-01", "2024-01-01"]),
        (
            "Date,Time,a\n2024-01-02,09:30,1\n2024-01-02,10:00,2\n",
            ["2024-01-02 09:30", "2024-01-02 10:00"],
        ),
    ],
)
def test_dates_in_several_columns(read, text, dates):
    assert read(text)["a"].to_dict() == dict(zip(pd.to_datetime(dates), [1, 2], strict=True))


def test_a_stock_named_like_a_ticker_column_is_a_series(read):
    frame = TABLE.assign(TIC=[1.5, 2.5] * 15)
    assert_same(read(frame.to_csv()), frame)


def test_maturities_under_a_title_with_a_comma(read):
    frame = read(f"Yields, percent, daily\nyears,0.5,1,2\n{rows()}")
    assert_same(frame, TABLE.set_axis(["0.5", "1", "2"], axis=1), names=False)


def test_pages_of_times(read):
    times = TABLE.shift(freq="90min")
    assert_same(read(times[:9].to_csv() + times[9:].to_csv()), times)


def test_a_yearly_long_table(read):
    frame = read("country,year,gdp\nA,2020,1\nA,2021,2\nB,2020,3\nB,2021,4\n")
    assert frame.loc["2021-01-01"].to_dict() == {"A": 2, "B": 4}


def test_identifiers_are_left_out_only_when_that_is_safe(read):
    text = TABLE.assign(obs=range(30), ID=range(0, 60, 2), t=range(1, 31)).to_csv()
    frame = read(text)
    assert list(frame)[3:] == ["ID", "t"]
    assert said(frame, "Left out 'obs'") and said(frame, "Kept 't'")
    assert read(text, columns="obs")["obs"].tolist() == list(range(30))


@pytest.mark.parametrize(
    ("header", "row"),
    [
        (",Year,a", "{0},201{0},{0}.5"),
        ("Jahr;a", "201{0};{0},5"),
        ("Month,a", "2011.0{0},{0}.5"),
        ("Monat;a", "0{0}.2011;{0},5"),
    ],
)
def test_years_and_months_in_plain_numbers_are_not_a_series(read, header, row):
    frame = read("\n".join([header, *map(row.format, range(6, 0, -1))]))
    assert frame.iloc[:1].to_dict() == {"a": {pd.Timestamp("2011-01-01"): 1.5}}


@pytest.mark.parametrize("index", [False, True])
@pytest.mark.parametrize(
    "form",
    [
        "tickers over fields",
        "fields over tickers",
        "descriptions above the names",
        "a blank line among the descriptions",
    ],
)
def test_several_header_rows_saved_again_by_pandas(read, write, form, index):
    again = pd.read_csv(write(LAYOUTS[form]), dtype=str).to_csv(index=index)
    assert_same(read(again), names=False)


def test_row_numbers_before_codes_or_labels(read, write):
    again = pd.read_csv(write(f"sasdate,{NAMES}\nTransform:,5,2,7\n{rows()}")).to_csv()
    assert list(read(again).attrs["codes"].values()) == [5, 2, 7]
    assert list(read(",state,x\n0,A,1\n1,B,2\n2,C,3\n").index) == ["A", "B", "C"]


def test_numbered_names_stay_if_nothing_else_tells_them_apart(read):
    assert list(read(f"Date,a,a.1,a.2\nunit,pct,pct,pct\n{rows()}")) == ["a", "a.1", "a.2"]


def test_descriptions_with_a_blank_line_after_every_row(read):
    assert_same(read(f",{NAMES}\n,x,y,z\n{rows()}".replace("\n", "\r\r\n")), names=False)


def test_a_header_one_name_short_over_a_gap_in_the_last_column(read):
    frame = TABLE.copy()
    frame.iloc[0, -1] = np.nan
    assert_same(read(frame.to_csv(index_label=False, na_rep="NA")), frame, names=False)


@pytest.mark.parametrize("between", [",", ",,"])
def test_series_with_their_own_dates_are_refused_under_any_names(read, between):
    lines = [f"2024-01-1{i},1.5{between}2024-02-1{i},2.5\n" for i in range(6)]
    with pytest.raises(ep.InputError, match="several date columns"):
        read(f"Date A,A{between}Date B,B\n" + "".join(lines))


def test_a_download_that_broke_off_inside_quotes_is_refused(read):
    with pytest.raises(ep.InputError, match="Line 31 ends inside quotes"):
        read(TABLE.to_csv(quoting=1)[:-5])


@pytest.mark.parametrize("labels", [["x", "y", "z"], ["1", "2", "3"]])
def test_a_header_one_name_short_over_a_last_column_of_text(read, labels):
    lines = [f'"{label}" {7 * i} {9 - i} "A"' for i, label in enumerate(labels)]
    frame = read("\n".join(['"a" "b" "kind"', *lines]))
    assert frame.to_dict("list") == {"a": [0, 7, 14], "b": [9, 8, 7]}


def test_codes_under_a_header_one_name_short(read, write):
    again = pd.read_csv(write(f"sasdate,{NAMES}\nTransform:,5,2,7\n{rows()}"))
    frame = read(again.set_axis(range(1, 32)).to_csv(index_label=False))
    assert_same(frame, names=False)
    assert list(frame.attrs["codes"].values()) == [5, 2, 7]


@pytest.mark.parametrize("width", [2, 100])
@pytest.mark.parametrize("year_first", [False, True])
@pytest.mark.parametrize("form", ["csv", "parquet"])
@pytest.mark.parametrize(
    ("key", "ids", "by"),
    [
        ("ticker", [f"T{i}" for i in range(20)], "year"),
        ("permno", range(10001, 10021), "year"),
        ("firm", range(10001, 10021), "year"),
        ("firm", range(10001, 10021), "firm"),
    ],
)
def test_a_panel_of_years_is_pivoted_whatever_its_width(
    tmp_path, width, year_first, form, key, ids, by
):
    index = pd.MultiIndex.from_product([ids, range(2000, 2015)], names=[key, "year"])
    values = np.arange(len(index) * width).reshape(-1, width) + 0.125
    long = pd.DataFrame(values, index).add_prefix("x").sort_index(level=by)
    long = (long.swaplevel() if year_first else long).reset_index()
    getattr(long, f"to_{form}")(path := tmp_path / f"panel.{form}", index=False)
    frame = ep.read_table(path)
    assert frame.shape == (15, 20 * width) and list(frame.index.year) == list(range(2000, 2015))
    assert list(frame[f"{ids[0]} x1"]) == list(values[:15, 1])


def test_row_labels_lose_their_padding(read):
    assert list(read("state,a,b\n Ohio ,1,2\nIowa  ,3,4\n").index) == ["Ohio", "Iowa"]


def test_a_trailing_minus_is_not_blamed_on_the_decimal_mark(read):
    with pytest.raises(ep.InputError, match=r"Line 3: '0.15-' .* minus sign in front"):
        read("date,a\n2024-01-01,1.5\n2024-01-02,0.15-\n2024-01-03,2.5\n")
