"""One simulated table, written in the layouts of many vendors and programs."""

import io
import zipfile

import numpy as np
import pandas as pd
from oracles import Draws
from pandas.testing import assert_frame_equal

TABLE = pd.DataFrame(
    np.round(Draws(0).N((30, 3)) * [1, 100, 5000], 2),
    pd.date_range("2023-12-20", periods=30, name="Date"),
    ["2 Yr", "金利", "S&P 500"],
)
CLEAN = TABLE.to_csv()


def assert_same(found, expected=TABLE, *, names=True):
    found, expected = (frame.set_axis(frame.index.as_unit("s")) for frame in (found, expected))
    assert_frame_equal(found, expected, check_freq=False, check_exact=True, check_names=names)


def european(x):
    return f"{x:,.2f}".translate(str.maketrans(",.", ".,"))


RESAVED = {
    "clean": CLEAN,
    "newest first": TABLE[::-1].to_csv(),
    "byte order mark and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "tabs": TABLE.to_csv(sep="\t"),
    "bars": TABLE.to_csv(sep="|"),
    "decimal commas": TABLE.to_csv(sep=";", float_format=european, date_format="%d.%m.%Y"),
    "quoted decimal commas": TABLE.to_csv(decimal=","),
    "thousands and currency": TABLE.to_csv(float_format="${:,.2f}".format),
    "accounting": TABLE.to_csv(float_format=lambda x: f"({-x})" if x < 0 else f"{x}%"),
    "padding": CLEAN.replace(",", " , "),
    "trailing separators": CLEAN.replace("\n", ",,\n"),
    "date last": TABLE.assign(Date=TABLE.index).to_csv(index=False),
    "row numbers first": TABLE.reset_index().to_csv(),
    "digits for dates": TABLE.to_csv(date_format="%Y%m%d"),
    "titles": "Rates, daily\nAs of,2024-02-01,,\n\n" + CLEAN,
    "blank rows": "\n,,,\n" + CLEAN.replace("\n2024-01-0", "\n\n,,,\n  \n2024-01-0") + ",,,\n\n",
    "totals": CLEAN + "Total,1,2,3\nAverage,1,2,3\n",
    "spreadsheet day counts": TABLE.set_axis(pd.RangeIndex(45280, 45310, name="Date")).to_csv(),
    "title of the same width": "Rates, daily, percent, by tenor\n" + CLEAN,
    "comment of the same width": "# Rates, daily, percent, by tenor\n" + CLEAN,
    "separators after the rows only": CLEAN.replace("\n", ",\n").replace(",\n", "\n", 1),
    "a remark in an unnamed column": CLEAN.replace("\n", ",\n").replace(
        ",\n2024-01-05", ",new\n2024-01-05"
    ),
    "footers with digits": CLEAN + "Downloaded on Jan 5, 2024\n1. Provisional data.\n",
    "Unix time": TABLE.set_axis(pd.RangeIndex(1703030400, 1705622400, 86400, name="Date")).to_csv(),
    "footers in several cells": CLEAN + "Source: a bank, 2024,,\n,,,\nSaved,2024-02-01,by,me\n",
    "footers": CLEAN + "\nSource: a vendor\nCopyright 2024,,,\n",
}


def zipped(members):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return out.getvalue()


def workbook(sheets, **options):
    out = io.BytesIO()
    with pd.ExcelWriter(out, engine="openpyxl") as writer:
        for name, frame in sheets.items():
            frame.to_excel(writer, sheet_name=name, **options)
    return out.getvalue()


def rows(frame=TABLE, **options):
    return frame.to_csv(header=False, **options)


def bars(close, names=("Open", "High", "Low", "Close", "Adj Close", "Volume"), at="Adj Close"):
    """Fields that all differ from the column `at`, which is `close`."""
    return pd.DataFrame({name: close + (name != at) * (j + 1) for j, name in enumerate(names)})


NAMES = ",".join(TABLE)
BARS = pd.concat({name: bars(TABLE[name]) for name in TABLE}, axis=1, names=["Ticker", "Price"])
LONG = TABLE.melt(ignore_index=False, var_name="ticker", value_name="ret").reset_index()
LONG_BARS = pd.concat({name: BARS[name] for name in TABLE}, names=["symbol"]).reset_index()
PARTS = TABLE.assign(Year=TABLE.index.year, Month=TABLE.index.month, Day=TABLE.index.day)
COVER = pd.DataFrame({"About": ["Simulated rates", "Version"], "": ["", 2]})
SPARSE_TICKERS = "".join(f",{name},,,,," for name in TABLE)

# Each holds TABLE, except for the name of its dates.
LAYOUTS = {
    "units under the names": f"Date,{NAMES}\nunit,pct,bp,usd\n{rows()}",
    "descriptions above the names": (
        f"Title,x,y,z\nUnit:,a,a,a\nScale:,1,1,1\nTime Period,{NAMES}\n{rows()}"
    ),
    "descriptions under the names": (
        f"Source: a bank\n,{NAMES}\n,x,y,z\nCollection:,a,a,a\nPeriod\\Unit:,[a],[b],[c]\n{rows()}"
    ),
    "names, codes and currencies": (
        f"Start,01/01/2000\nEnd,01/01/2025\nName,{NAMES}\nCode,x,y,z\nCURRENCY,U$,U$,E\n{rows()}"
    ),
    "dates among the descriptions": (
        f"Series,{NAMES}\nUpdated,2024-02-01,2024-02-01,2024-02-02\n{rows()}"
    ),
    "a blank line among the descriptions": f",{NAMES}\n\nBase,a,b,c\nArea,x,y,z\n{rows()}",
    "day counts under descriptions": f"Title,x,y,z\nScale,1,1,1\nDate,{NAMES}\n"
    + rows(TABLE.set_axis(range(45280, 45310))),
    "a date in the title": f"2024-02-01,Report,,\n\n{CLEAN}",
    "a title with commas over no date name": f"Rates, daily, percent, by tenor\n,{NAMES}\n{rows()}",
    "a margin": "Rates,,,,\n" + "".join(f",{line}\n" for line in CLEAN.splitlines()),
    "a second spelling of the date": TABLE.assign(
        **{"TIME PERIOD": TABLE.index.strftime("%d %b %Y")}
    ).to_csv(),
    "R write.csv": TABLE.reset_index().set_axis(range(1, 31)).to_csv(quoting=2),
    "R write.table": TABLE.to_csv(sep=" ", quoting=2, index_label=False),
    "R write.table with row numbers": TABLE.reset_index().to_csv(sep="\t", index_label=False),
    "aligned by spaces": 'Date   "2 Yr"  金利  "S&P 500"\n' + rows(sep="|").replace("|", "   "),
    "an id column": TABLE.reset_index().rename_axis("id").to_csv(),
    "year, month and day": PARTS.to_csv(index=False),
    "year, month and day as floats": PARTS.astype(float).to_csv(index=False),
    "day counts with no name": TABLE.set_axis(range(45280, 45310))[::-1].to_csv(),
    "Unix time of a bar": TABLE.set_axis(range(1703030400, 1705622400, 86400)).to_csv(
        index_label="open_time"
    ),
    "digits for dates, under any name": LONG[["ticker", "Date", "ret"]].to_csv(
        index=False, header=["ticker", "DlyCalDt", "ret"], date_format="%Y%m%d"
    ),
    "month names": PARTS.assign(Month=TABLE.index.strftime("%B")).to_csv(index=False),
    "pages": TABLE[:10].to_csv() + TABLE[10:20].to_csv() + "\n" + TABLE[20:].to_csv(),
    "numbered pages": f"Rates, page 1\n{TABLE[:9].to_csv()}\nRates, page 2\n{TABLE[9:].to_csv()}",
    "pages with footers": (
        f"{TABLE[:9].to_csv()}Source: a bank\n\n{TABLE[9:].to_csv()}Source: a bank\n"
    ),
    "a remark between rows": f"{TABLE[:9].to_csv()}\nNew method from here\n\n{rows(TABLE[9:])}",
    "a blank line after every row": CLEAN.replace("\n", "\r\r\n"),
    "a longer, narrower table below": f"{CLEAN}\nOther\nDate,x\n"
    + "".join(f"{y}-01-01,1\n" for y in range(1900, 2000)),
    "a summary below": f"{CLEAN}\nSummary\nStatistic,{NAMES}\nskew,1,2,3\nkurtosis,4,5,6\n",
    "tickers over fields": BARS.to_csv(),
    "fields over tickers": BARS.swaplevel(axis=1).to_csv(),
    "a ticker over its first field": (
        "Start Date,1/1/2020\n\n"
        f"{SPARSE_TICKERS}\nDates,{','.join(BARS.columns.get_level_values(1))}\n{rows(BARS)}"
    ),
    "one field under the tickers": f",{NAMES}\nDates,PX_LAST,PX_LAST,PX_LAST\n{rows()}",
    "ticker.field": BARS.set_axis(BARS.columns.map(".".join), axis=1).to_csv(),
    "long": LONG.to_csv(index=False),
    "long by date, with row numbers": LONG.sort_values("Date", kind="stable").to_csv(),
    "long with the date last": LONG[["ret", "ticker", "Date"]].to_csv(index=False, sep=";"),
    "long under any name": LONG.rename(columns={"ticker": "what"}).to_csv(index=False),
    "long with a header per series": "".join(
        g.to_csv(index=False) for _, g in LONG.groupby("ticker", sort=False)
    ),
    "long with a footer": LONG.to_csv(index=False) + ",,\nSource: a bank,,\n",
    "long with a total": LONG[["ticker", "Date", "ret"]].to_csv(index=False) + "Total,,5\n",
    "long bars": LONG_BARS.to_csv(index=False, date_format="%Y%m%d"),
    "SDMX": LONG.set_axis(["TIME_PERIOD", "geo", "OBS_VALUE"], axis=1)
    .assign(freq="D", OBS_FLAG=["p", "", "e"] * 30, DECIMALS=2)
    .to_csv(index=False),
    "dates across": TABLE.T.to_csv(),
    "dates across, with descriptions": "Source,A bank\n\n"
    + TABLE[::-1].T.reset_index().assign(unit="pct").to_csv(index=False),
    "dates across, as day counts": TABLE.set_axis(range(45280, 45310)).T.to_csv(),
    "dates across, after a date name": TABLE.T.to_csv(index_label="Date"),
    "zip": zipped({"readme.txt": "Simulated rates.", "__MACOSX/._a.csv": "x", "a.csv": CLEAN}),
    "workbook": workbook({"Cover": COVER, "Rates": TABLE}),
    "workbook with a margin": workbook({"Rates": TABLE}, startrow=3, startcol=2),
    "workbook of bars": workbook({"Rates": BARS}),
    "long workbook": workbook({"Rates": LONG}, index=False),
    "zipped workbook": zipped({"a.xlsx": workbook({"Rates": TABLE})}),
    "Parquet of bars": BARS.to_parquet(),
    "long Parquet": LONG.set_index(["Date", "ticker"]).to_parquet(),
    "Parquet of long bars": LONG_BARS.astype({"symbol": "category"}).to_parquet(),
}
