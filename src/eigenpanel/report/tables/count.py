"""The tables of a count of factors."""

from eigenpanel.models.count import Count
from eigenpanel.report.tables.text import Format, TextTable, aligned, as_text, percent, verdict


def count_tables(count: Count) -> list[TextTable]:
    return [rule_table(count), band_table(count)]


def rule_table(count: Count) -> TextTable:
    formats: dict[str, Format] = {"Name": str, "Count": "{:,}".format}
    formats["Note"] = lambda at_cap: "at its cap" if at_cap else ""
    return as_text("Factors by each rule", "Rule", count.rule_table(), formats)


def band_table(count: Count) -> TextTable:
    table = count.variance_table()
    shown = table[: max(8, count.n_components + 3)]
    formats: dict[str, Format] = {"Variance": aligned(shown["variance"]), "Share": percent}
    formats |= {"Random, 5%": percent, "Random, 95%": percent, "Verdict": verdict}
    footnote = "" if len(shown) == len(table) else f"The first {len(shown)} of {len(table):,}."
    return as_text("Variance explained, beside random data", "Component", shown, formats, footnote)
