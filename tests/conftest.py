import json
import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=40,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def reference():
    """The folder of public data sets and of other tools' results on them."""
    folder = os.environ.get("LOWDIM_REFERENCE_DIR")
    if not folder:
        pytest.skip("LOWDIM_REFERENCE_DIR does not name the folder of reference data")
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def expected(reference):
    return json.loads((reference / "expected.json").read_text())
