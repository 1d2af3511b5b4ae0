"""Programs of the machine's that some tests need."""

import os
import shutil

import pytest


def require_program(name):
    """Its path. Without it the test is skipped, but in CI it fails."""
    if path := shutil.which(name):
        return path
    if os.environ.get("CI") == "true":
        pytest.fail(f"{name} is not installed, and CI skips nothing")
    pytest.skip(f"{name} is not installed")
