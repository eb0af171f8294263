import shlex

import pandas as pd
import pytest
from truth import FLAT, ROLL

from lowdim.cli import main


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """A working folder that holds roll.csv, with labels and a column that is not to be fitted."""
    monkeypatch.chdir(tmp_path)
    frame = pd.DataFrame(ROLL, [f"p{i}" for i in range(600)], list("xyz")).assign(arc=FLAT[:, 0])
    frame.to_csv("roll.csv", index_label="name")
    return tmp_path


@pytest.fixture
def run(capsys):
    def run(line, code=0, entry=main):
        returned = entry(shlex.split(line))
        printed = capsys.readouterr()
        assert returned == code, printed.err
        return printed

    return run
