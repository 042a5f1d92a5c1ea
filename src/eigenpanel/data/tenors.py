"""Maturities, read from the names that people and vendors give to yields."""

import re

_YEARS = {"d": 1 / 365, "w": 7 / 365, "m": 1 / 12, "y": 1.0}
_NUMBER = r"(\d+(?:[.,]\d+)?|\.\d+)"
_UNIT = r"(d|days?|w|wks?|weeks?|m|mos?|mths?|months?|y|yrs?|years?)"
_LONGEST = 100  # years
# Whole names that leave the unit out or put it first, as at FRED, the Fed and Bloomberg.
_CODES = (
    (rf"{_NUMBER}s?", "y"),
    (r"(?:dtb|wtb|tb|gb)(\d+)(?:ms| govt)?", "m"),
    (r"(?:riflgfc)?m_?(\d+)(?:_n\.\w+)?", "m"),
    (
        rf"(?:riflgfcy|[dw]?gs|d?fii|dswp|sven(?:y|py)|gt|usgg|ussw|cmt|ust?|y|yield)[ _]?{_NUMBER}"
        r"(?:_n\.\w+| govt| index| curncy)?",
        "y",
    ),
)


def tenor_of(label: object) -> float | None:
    """The maturity in years, or None if the label names none, or several as a spread does.

    >>> [tenor_of(name) for name in ("3 Mo", "10Y", "DGS10", "2.5", "1Y6M", "T10Y2Y", "SPY")]
    [0.25, 10.0, 10.0, 2.5, 1.5, None, None]
    """
    text = str(label).strip().lower()
    if text in ("on", "o/n", "overnight"):
        return _YEARS["d"]
    text = re.sub(r"(?<![\d])(\d)_(5 ?[my])", r"\1.\2", text)  # the Treasury's BC_1_5MONTH
    terms = re.findall(rf"{_NUMBER}[\s_-]*{_UNIT}(?![a-z])", text)
    if len(terms) > 1 and not re.fullmatch(r"\d+ ?y[a-z]* ?\d+ ?m[a-z]*", text):
        return None
    terms = terms or [(m[1], unit) for code, unit in _CODES if (m := re.fullmatch(code, text))]
    years = sum(float(number.replace(",", ".")) * _YEARS[unit[0]] for number, unit in terms)
    return round(years, 12) if 0 < years <= _LONGEST else None
