import pandas as pd
import pytest
from simulated_files import CLEAN, TABLE, assert_same, bars

import eigenpanel as ep

A, B, C = (TABLE[name] for name in TABLE)
VENDORS = {
    "adjusted_close": ("open", "high", "low", "close", "adjusted_close", "volume"),
    "Price": ("Price", "Open", "High", "Low", "Vol.", "Change %"),
    "Close/Last": ("Close/Last", "Volume", "Open", "High", "Low"),
    "PX_LAST": ("PX_LAST", "PX_VOLUME"),
    "<CLOSE>": ("<OPEN>", "<HIGH>", "<LOW>", "<CLOSE>", "<VOL>", "<OPENINT>"),
    "X.Adjusted": ("X.Open", "X.High", "X.Low", "X.Close", "X.Volume", "X.Adjusted"),
    "Close": ("Close",),
}


@pytest.mark.parametrize("close", VENDORS)
def test_one_ticker_files_give_their_close(write, close):
    first = write(bars(A[:10], VENDORS[close], close).to_csv(), "BRK.B.csv")
    second = write(bars(B[10:], VENDORS[close], close).to_csv(), "BBB.csv")
    assert list(ep.read_table(first)) == list(VENDORS[close])
    expected = pd.DataFrame({"BRK.B": A[:10], "BBB": B[10:]})
    assert_same(ep.read_table(first, second), expected)
    assert_same(ep.read_table([first, second], columns="bbb"), expected[["BBB"]][10:])


def test_fields_across_vendors(write):
    paths = [
        write(bars(A).to_csv(), "a.csv"),
        write(bars(B, VENDORS["adjusted_close"], "adjusted_close").to_csv(), "b.csv"),
        write(C.to_csv(), "other.csv"),
    ]
    frame = ep.read_table(paths, field="adj close")
    assert_same(frame, TABLE.set_axis(["a", "b", "S&P 500"], axis=1))
    assert frame.attrs["field"] == "Adj Close"
    assert_same(ep.read_table(paths[0], field="open"), (A + 1).to_frame("a"))
    paths.append(write(bars(C, VENDORS["Price"], "Price").to_csv(), "c.csv"))
    assert ep.read_table(paths).attrs["notes"][-1].endswith("may be unadjusted: 'c.csv'.")
    with pytest.raises(ep.InputError, match=r"c\.csv\. There is no field 'adj close'"):
        ep.read_table(paths, field="adj close")


def test_a_file_per_period_is_stacked(write):
    early, late = TABLE.iloc[:12, :2], TABLE[11:]
    frame = ep.read_table(write(late.to_csv(), "2024.csv"), write(early.to_csv(), "2023.csv"))
    assert_same(frame, TABLE.assign(**{"S&P 500": C[11:]}))


def test_clashing_names_take_the_stem(write):
    paths = [write(s.rename("VALUE").to_csv(), f"{n}.csv") for n, s in (("a", A), ("b", B))]
    assert_same(ep.read_table(paths), pd.DataFrame({"a": A, "b": B}))
    wide = ep.read_table(write(CLEAN, "x.csv"), write((2 * TABLE).to_csv(), "y.csv"))
    assert wide["y 2 Yr"].tolist() == (2 * wide["x 2 Yr"]).tolist()
    with pytest.raises(ep.InputError, match="Rename a file"):
        ep.read_table(paths[0], write(B.rename("VALUE").to_csv(), "again/a.csv"))


def test_codes_and_time_zones(write):
    coded = write("date,x,y\ntcode,5,2\n2024-01-02,1,2\n2024-01-03,3,4\n", "coded.csv")
    zoned = write(TABLE.tz_localize("Asia/Tokyo").to_parquet(), "zoned.parquet")
    frame = ep.read_table(coded, zoned, columns=["y", "2 Yr"])
    assert frame.attrs["codes"] == {"y": 2}
    assert frame.loc["2024-01-03"].tolist() == [4, A["2024-01-03"]]


def test_undated_files_are_not_joined(write):
    with pytest.raises(ep.InputError, match=r"b\.csv has no dates"):
        ep.read_table(write(CLEAN), write("x,y\n1,2\n3,4\n", "b.csv"))


def test_many_files_make_few_notes(write):
    paths = [write(bars(A + i)[::-1].to_csv(), f"t{i}.csv") for i in range(20)]
    notes = ep.read_table(paths).attrs["notes"]
    assert len(notes) == 3
    assert notes[1] == "t0.csv (and likewise 19 others): Sorted the rows oldest first."
