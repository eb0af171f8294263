import itertools

import pytest

from lowdim.io import read


@pytest.fixture
def saved(tmp_path):
    """Saves text or bytes as a new file, and gives its path."""
    numbers = itertools.count()

    def save(content, suffix=".csv"):
        path = tmp_path / f"file{next(numbers)}{suffix}"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


@pytest.fixture
def read_text(saved):
    return lambda content, **options: read(saved(content), **options)
