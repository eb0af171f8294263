"""Files that appear whole or not at all, at paths that are checked before the work starts."""

import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeAlias

from lowdim.errors import InputError

PathLike: TypeAlias = str | os.PathLike[str]


def is_standard_stream(path: PathLike | None) -> bool:
    return path is None or str(path) == "-"


@contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """A temporary path of the same name, which replaces ``path`` if the block ends well."""
    with _explaining(path):
        if _is_device(Path(path)):
            yield Path(path)
            return
        target = Path(path).resolve()  # a link keeps pointing at the file
        with _folder_beside(target) as folder:
            draft = Path(folder, Path(path).name)
            yield draft
            with draft.open("rb+") as written:
                os.fsync(written.fileno())
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)


def check_outputs(outputs: Iterable[PathLike | None], inputs: Iterable[PathLike] = ()) -> None:
    """Refuse outputs that cannot be written, or that would overwrite an input or each other."""
    sources = [Path(path) for path in inputs if not is_standard_stream(path)]
    earlier: list[Path] = []
    for path in (Path(path) for path in outputs if path is not None and str(path) != "-"):
        with _explaining(path):
            if _is_device(path):
                continue
            if any(_is_image_in(path, source) for source in sources):
                raise InputError(
                    f"{path} lies among the input images, where one would be overwritten or added. "
                    "Choose a place outside that folder."
                )
            if any(_is_same(path, source) for source in sources):
                raise InputError(
                    f"{path} is an input, and would be overwritten. Choose another name."
                )
            if any(_is_same(path, other) for other in earlier):
                raise InputError(f"{path} is named for two outputs. Give each its own name.")
            if path.is_dir():
                raise InputError(f"Cannot write {path}: it is a folder.")
            if not path.resolve().parent.is_dir():
                raise InputError(f"Cannot write {path}: there is no folder {path.parent}.")
            if path.exists():
                path.open("rb+").close()  # read-only, or locked by a spreadsheet program
            with _folder_beside(path.resolve()) as folder:
                Path(folder, path.name).touch()
        earlier.append(path)


def _folder_beside(target: Path) -> "tempfile.TemporaryDirectory[str]":
    return tempfile.TemporaryDirectory(prefix=".lowdim-", dir=target.parent)


def _is_device(path: Path) -> bool:
    """A pipe or /dev/null is written to, never replaced."""
    return path.is_fifo() or path.is_char_device()


def _is_same(path: Path, other: Path) -> bool:
    if path.exists() and other.exists():
        return path.samefile(other)
    return path.resolve() == other.resolve()


def _is_image_in(path: Path, folder: Path) -> bool:
    if folder.resolve() not in path.resolve().parents:
        return False
    from lowdim.io.formats.images import SUFFIXES

    return path.suffix.lower() in SUFFIXES


@contextmanager
def _explaining(path: PathLike) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror or error}.") from None
