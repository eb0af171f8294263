"""What a small job compiles after an install, and what it says meanwhile."""

import os
import subprocess
import sys

import numpy as np
import pytest

from lowdim import datasets

MAIN = "import sys; from lowdim.cli import main; sys.exit(main(sys.argv[1:]))"


@pytest.fixture
def run(tmp_path):
    np.save(tmp_path / "roll.npy", datasets.swiss_roll(1000).points)

    def run(command):
        arguments = [sys.executable, "-c", MAIN, *command.split(), "roll.npy", "-o", "map.csv"]
        settings = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
        done = subprocess.run(arguments, cwd=tmp_path, env=settings, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stderr, {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*.nbc")}

    return run


def test_only_the_first_run_compiles_and_it_says_so_unless_quiet(run):
    said, first = run("eigenmaps -k 10")
    assert said.count("compiling") == 1
    assert not [path for path in first if path.name.startswith(("elimination", "ordering"))]
    said, second = run("eigenmaps -k 10")
    assert "compiling" not in said
    assert second == first
    said, third = run("lle -k 10 -q")
    assert len(third) > len(first)
    assert not said
