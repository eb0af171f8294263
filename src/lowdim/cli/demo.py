"""A first run that needs no files."""

from pathlib import Path

from lowdim.cli.process import say
from lowdim.errors import InputError


def demo(folder: Path = Path("lowdim-demo"), /) -> None:
    """Map a Swiss roll and handwritten digits, and show the commands that do it.

    Parameters
    ----------
    folder
        Where the data, the coordinates and the pictures are written.
    """
    import shlex

    import pandas as pd
    from sklearn.datasets import load_digits

    from lowdim import datasets, io
    from lowdim.cli.graph_methods import isomap
    from lowdim.cli.options import Common, OutputOptions

    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot make the folder {folder}: {error.strerror}.") from None
    points, flat = datasets.swiss_roll(3000)
    digits = load_digits(as_frame=True)
    examples = {
        "swiss_roll": pd.DataFrame(points, columns=["x", "y", "z"]).assign(arc_length=flat[:, 0]),
        "digits": digits.data.astype(int).assign(digit=digits.target),
    }
    for name, table in examples.items():
        source, color = folder / f"{name}.csv", table.columns[-1]
        output, picture = folder / f"{name}_map.csv", folder / f"{name}_map.png"
        with io.replacing(source) as draft:
            table.to_csv(draft, index=False)
        words = [source, "--drop", color, "-o", output, "--plot", picture, "--color", color]
        say(f"$ lowdim isomap {shlex.join(map(str, words))}")
        writing = OutputOptions(output=output, plot=picture, color=color)
        isomap([source], options=Common(reading=io.ReadOptions(drop=[color]), writing=writing))
        say("")
    say(f"The coordinates and pictures are in {folder}.")
