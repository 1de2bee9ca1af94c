"""Programs that some tests need. `.ci/run` installs them."""

import os
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[3]


def program(name):
    """Its path, or the test is skipped."""
    folders = [ROOT / ".tools" / "bin", ROOT / ".tools" / "sbin", *os.get_exec_path()]
    return shutil.which(name, path=os.pathsep.join(map(str, folders))) or pytest.skip(f"{name} is not installed")
