"""The version, and the words that options take. `--help` needs them without a heavy import."""

__version__ = "0.2.1"

RULES = {
    "auto": "Automatic",
    "share": "Share of variance",
    "kaiser": "Kaiser",
    "parallel": "Parallel analysis",
    "mp": "Marchenko-Pastur edge",
    "gd": "Gavish-Donoho",
    "icp1": "Bai-Ng ICp1",
    "icp2": "Bai-Ng ICp2",
    "icp3": "Bai-Ng ICp3",
    "er": "Ahn-Horenstein eigenvalue ratio",
    "gr": "Ahn-Horenstein growth ratio",
    "ed": "Onatski",
    "mle": "Minka",
    "cv": "Held-out cells",
}
MISSING = ("auto", "lowrank", "gaussian", "drop", "error")
ERRORS = ("auto", "classical", "hc1", "hac", "bootstrap")
ROTATIONS = ("varimax", "promax")
TRANSFORMS = ("auto", "none", "diff", "returns", "log-returns", "codes")
TARGETS = ("point", "sum")
FORECAST_COUNTS = ("average", "bic", "aic", *(rule for rule in RULES if rule != "cv"))
