"""The `eigenpanel` command, also run by `python -m eigenpanel`."""

import gc

from eigenpanel.cli.deferred import defer
from eigenpanel.cli.main import main


def run() -> None:
    # Importing SciPy and pandas makes many objects and no garbage. Looking for it at Python's
    # usual rate slows a short command by a tenth.
    gc.set_threshold(200_000)
    defer("scipy.stats")  # a third of the imports, which scikit-learn's base classes pull in
    try:
        main(prog_name="eigenpanel")
    finally:
        gc.freeze()  # nor is there any at exit


if __name__ == "__main__":
    run()
