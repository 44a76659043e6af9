import os
import shutil

import pytest
from hypothesis import settings

from jurat.errors import UnavailableError
from jurat_judge.local.download import model_folder
from tests.support.evals import Bench
from tests.support.product import serving

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

# No test may reach a real API or collector, whatever the shell has set.
for name in [name for name in os.environ if name.startswith(("ANTHROPIC_", "OTEL_", "JURAT_"))]:
    if name != "JURAT_JUDGE_MODEL":
        del os.environ[name]


def missing(reason):
    """CI installs everything, so there a skip would hide a fault."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """Shared, so each test must ask about its own traces only."""
    with serving(tmp_path_factory.mktemp("shared")) as running:
        yield running


@pytest.fixture(scope="session")
def judge_model():
    try:
        return model_folder()
    except UnavailableError as error:
        missing(str(error))


@pytest.fixture(scope="session")
def chromium():
    names = ("chromium", "chromium-browser", "google-chrome")
    return next(filter(None, map(shutil.which, names)), None) or missing("Chromium is not on PATH")


@pytest.fixture
def bench(tmp_path):
    with Bench(tmp_path).serving() as running:
        yield running
