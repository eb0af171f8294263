"""A first run that needs no files."""

from pathlib import Path

from lowdim.cli.process import say
from lowdim.errors import InputError


def demo(folder: Path = Path("lowdim-demo"), /) -> None:
    """Map handwritten digits and a Swiss roll, and show the commands that do it.

    Parameters
    ----------
    folder
        Where the data, the coordinates, the pictures and the reports are written.
    """
    import pandas as pd
    from sklearn.datasets import load_digits

    from lowdim import datasets, io
    from lowdim.cli.graph_methods import isomap
    from lowdim.cli.invocation import command, record_command
    from lowdim.cli.options import Common, OutputOptions

    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot make the folder {folder}: {error.strerror}.") from None
    points, flat = datasets.swiss_roll(3000)
    digits = load_digits(as_frame=True)
    examples = {
        "digits": digits.data.astype(int).assign(digit=digits.target),
        "swiss_roll": pd.DataFrame(points, columns=["x", "y", "z"]).assign(arc_length=flat[:, 0]),
    }
    for name, table in examples.items():
        source, color = folder / f"{name}.csv", table.columns[-1]
        output, picture, report = (folder / f"{name}_map.{end}" for end in ("csv", "png", "html"))
        with io.replacing(source) as draft:
            table.to_csv(draft, index=False)
        outputs = ["-o", output, "--plot", picture, "--report", report]
        record_command(["isomap", source, "--drop", color, "--color", color, *outputs])
        say(f"$ {command()}")
        writing = OutputOptions(output=output, plot=picture, report=report, color=color)
        isomap([source], options=Common(reading=io.ReadOptions(drop=[color]), writing=writing))
        say("")
    say(f"Everything is in {folder}. Open {report} in a browser.")
