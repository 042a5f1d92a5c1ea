"""The page of a count of factors, and the charts that it shares with a PCA."""

from functools import partial

from eigenpanel.models.count import Count
from eigenpanel.models.pca import PCA
from eigenpanel.report import plot
from eigenpanel.report.sections.parts import Chart, Page, Section
from eigenpanel.report.tables.count import band_table, rule_table
from eigenpanel.report.tables.text import percent

BAND = (
    "Each component's share of the variance, against the band for simulated random data: "
    "independent series with the same rows, variances and gaps. A bar well above the band is more "
    "than chance. One below it may still be a factor, because a large first component leaves less "
    "for the rest to share."
)
RULES = (
    "The counting rules assume different kinds of noise, so they often disagree. One that stopped "
    "at its cap found no best count below it."
)


def count_page(count: Count, data: object, target: object) -> Page:
    k, others = count.n_components, [n for rule, n in count.by_rule.items() if rule != "auto"]
    key_figures = {
        "Factors, by the automatic rule": f"{k:,}",
        "Variance that they explain": percent(count.explained_variance_ratio[:k].sum()),
        "Other rules that agree": f"{others.count(k)} of {len(others)}",
        "Range of the other rules": f"{min(others):,} to {max(others):,}",
    }
    sections = [
        Section("Variance explained", BAND, [scree_chart(count)], [band_table(count)]),
        Section("The rules", RULES, [rules_chart(count)], [rule_table(count)]),
    ]
    return Page("How many factors are real", key_figures, sections)


def scree_chart(result: PCA | Count) -> Chart:
    table = (result.extended() if isinstance(result, PCA) else result).variance_table()
    shares = ", ".join(f"{name} {share:.1%}" for name, share in table["share"][:6].items())
    return Chart(f"Bars of the shares: {shares}.", [partial(plot.scree, result)])


def rules_chart(count: Count) -> Chart:
    table = count.rule_table()
    counts = ", ".join(
        f"{name} {n:,}" for name, n in zip(table["name"], table["count"], strict=True)
    )
    return Chart(f"Bars of each rule's count: {counts}.", [partial(plot.rules, count)])
