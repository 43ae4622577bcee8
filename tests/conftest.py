import os
import shutil

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def debian_program():
    """Finds a program from a Debian package. Under `.ci/run`, a missing one is a failure."""

    def find(name):
        if path := shutil.which(name):
            return path
        give_up = pytest.fail if os.environ.get("GATEWOOD_REQUIRE_PROGRAMS") else pytest.skip
        return give_up(f"{name} is not installed")

    return find
