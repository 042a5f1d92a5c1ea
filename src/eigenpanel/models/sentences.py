"""A fit, and what was done to its data, in plain sentences."""

from eigenpanel.errors import counted, listing
from eigenpanel.models.fitted import Filled, Fitted
from eigenpanel.names import RULES


def sample_sentence(fitted: Fitted) -> str:
    """What was decomposed: 'the covariance matrix of 8 series over 4,503 rows'."""
    matrix = {
        (True, False): "covariance matrix",
        (True, True): "correlation matrix",
        (False, False): "uncentred cross products",
        (False, True): "uncentred, scaled cross products",
    }[fitted.settings.center, fitted.settings.scale]
    weighted = "weighted " if fitted.weighted else ""
    return f"the {weighted}{matrix} of {fitted.n_columns:,} series over {fitted.n_rows:,} rows"


def choice_sentences(fitted: Fitted) -> list[str]:
    """How the number of components came about, if a rule chose it."""
    if (choice := fitted.choice) is None or choice.rule not in RULES:
        return []
    count = len(fitted.spectrum.squares)
    if choice.rule != "auto":
        found = f"The {RULES[choice.rule]} rule keeps {counted(count, 'component')}."
    elif count:
        found = (
            f"{counted(count, 'factor')} {'stands' if count == 1 else 'stand'} clear of the noise."
        )
    else:
        found = "No factor stands clear of the noise."
    walks = "The series wander like random walks, so the factors were counted in their changes."
    return [found, *[walks] * choice.of_changes, *filter(None, [fitted.cap_notice])]


def dominance_sentences(fitted: Fitted) -> list[str]:
    """Mixed units are the usual reason for one series to outweigh all the others."""
    squares = fitted.scaling.sum_squares
    if fitted.settings.scale or len(squares) < 5 or (share := squares.max() / squares.sum()) < 0.6:
        return []
    return [
        f"{listing(fitted.column_labels[[squares.argmax()]])} alone has {share:.1%} of the "
        "variance, so the first component is mostly that series. If the units differ, standardise "
        "with scale=True (--scale)."
    ]


def caveats(fitted: Fitted) -> list[str]:
    found, spectrum = list(fitted.notes), fitted.spectrum
    if fitted.filled is not None:
        found += _fill_sentences(fitted, fitted.filled)
    if notice := fitted.constant_notice:
        found.append(notice)
    if zeros := len(spectrum.squares) - spectrum.rank:
        empty = counted(zeros, "component")
        found.append(f"The data have rank {spectrum.rank}, which leaves {empty} with no variance.")
    return found


def _fill_sentences(fitted: Fitted, filled: Filled) -> list[str]:
    share = filled.cells / (fitted.n_rows * fitted.n_columns)
    if filled.rank is None:
        how = "by Gaussian EM"
    else:
        how = f"from {counted(filled.rank, 'factor')}" if filled.rank else "with column means"
    how += ", shrunk because some rows or series have few values" * filled.shrunk
    outcome = "converged" if filled.converged else "did not converge"
    steps = f"The fill {outcome} in {counted(filled.steps, 'step')}."
    found = [f"Filled {counted(filled.cells, 'cell')} ({share:.1%}) {how}. {steps}"]
    if len(fitted.spectrum.squares):
        explained = 1 - filled.residuals.sum() / filled.squares.sum()
        found.append(f"On the observed cells alone, the components kept explain {explained:.1%}.")
    return found
