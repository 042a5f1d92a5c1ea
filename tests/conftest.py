import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def data():
    """The folder of real files, which are not ours to distribute."""
    folder = os.environ.get("EIGENPANEL_TEST_DATA")
    if not folder:
        pytest.skip("needs real data files: set EIGENPANEL_TEST_DATA to their folder")
    return Path(folder)


@pytest.fixture(params=[False, True], ids=["dense", "lockstep"])
def either_route(request, monkeypatch):
    """Tests are too small for the costs to choose lockstep as often as real tables do."""
    for module in "refits", "window_routes":
        target = f"eigenpanel.core.{module}.lockstep_pays"
        monkeypatch.setattr(target, lambda *_, **__: request.param)
