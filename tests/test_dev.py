import os
import shutil
import subprocess
import sys

import pytest

from tests.conftest import ROOT


@pytest.mark.thorough
def test_a_machine_with_no_compiler_is_told_what_to_install(tmp_path):
    shutil.copytree(ROOT / "build", tmp_path / "build")
    shutil.copy(ROOT / "pyproject.toml", tmp_path)
    env = {**os.environ, "PATH": str(tmp_path), "CXX": "", "LUNA_DEV_CACHE": str(tmp_path / "cache")}
    done = subprocess.run(
        [sys.executable, tmp_path / "build" / "dev.py", "run"], env=env, capture_output=True, text=True
    )
    assert (done.returncode, done.stdout) == (1, "")
    assert "found no C++ compiler. " in done.stderr and "Traceback" not in done.stderr
