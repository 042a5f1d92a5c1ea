"""The pages of a PCA and of a count of factors."""

from eigenpanel.models.count import Count
from eigenpanel.models.pca import PCA
from eigenpanel.report import plot
from eigenpanel.report.plot.pca import draw_scores
from eigenpanel.report.sections.section import Section, svg
from eigenpanel.report.tables.count import band_table, rule_table
from eigenpanel.report.tables.pca import loadings_table, outlier_table, variance_table

_MOST_PANELS = 4
_BAND = (
    "Each component's share of the variance, against the band for simulated random data: "
    "independent series with the same rows, variances and gaps. A bar well above the band is more "
    "than chance. One below it may still be a factor, because a large first component leaves less "
    "for the rest to share."
)


def count_sections(count: Count, data: object, target: object) -> list[Section]:
    rules = (
        "The rules assume different kinds of noise, so they often disagree. A rule that stopped at "
        "its cap has found no best count below it."
    )
    return [
        Section(
            "Variance explained",
            _BAND,
            svg(1, 3.2, lambda ax, _: plot.scree(count, ax)),
            band_table(count),
        ),
        Section(
            "The rules", rules, svg(1, 3.2, lambda ax, _: plot.rules(count, ax)), rule_table(count)
        ),
    ]


def pca_sections(pca: PCA, data: object, target: object) -> list[Section]:
    if not pca.extended().n_components_:
        return []
    sections = component_sections(pca, data)
    if data is not None:
        outliers = pca.outliers(data)
        text = (
            "T-squared measures how far a row lies along the components, and Q how far off them. "
            + " ".join(outliers.findings())
        )
        table = outlier_table(outliers) if outliers.flagged.any() else None
        sections.append(Section("Unusual rows", text, table=table))
    return sections


def component_sections(pca: PCA, data: object) -> list[Section]:
    scree = svg(1, 3.2, lambda ax, _: plot.scree(pca, ax))
    variance = Section("Variance explained", _BAND, scree, variance_table(pca))
    if not (panels := min(pca.n_components_, _MOST_PANELS)):
        return [variance, Section("Loadings", "These are of noise.", table=loadings_table(pca))]
    loadings = Section(
        "Loadings",
        "The weight of each series in each component. A component's sign is arbitrary; here its "
        "largest weight is positive.",
        svg(panels, 1.5, lambda ax, i: plot.loadings(pca, ax, component=i)),
        loadings_table(pca),
    )
    if data is None:
        return [variance, loadings, Section("Scores", "Left out, because no data were given.")]
    table = pca.scores(data)
    figure = svg(panels, 1.5, lambda ax, i: draw_scores(table, ax, i))
    return [variance, loadings, Section("Scores", "Each component's value in each row.", figure)]
