"""The command line. Numerical libraries are imported inside commands, so that help is quick."""

import sys
from collections.abc import Callable, Sequence

from cyclopts import App, Parameter

from lowdim.cli import graph_methods, scaling_methods, spectral_methods
from lowdim.cli.compare import compare
from lowdim.cli.demo import demo
from lowdim.cli.invocation import record_command
from lowdim.cli.process import run_app
from lowdim.cli.transform import transform

app = App(
    name="lowdim",
    help="Turn points, or a table of dissimilarities, into a faithful low-dimensional map.",
    default_parameter=Parameter(negative=()),
    help_format="markdown",
)
_COMMANDS: list[Callable[..., None]] = [
    graph_methods.isomap,
    *spectral_methods.COMMANDS,
    *scaling_methods.COMMANDS,
    transform,
    compare,
    demo,
]
for _place, _command in enumerate(_COMMANDS):
    app.command(_command, sort_key=_place)


def main(arguments: Sequence[str] | None = None) -> int:
    record_command(sys.argv[1:] if arguments is None else arguments)
    return run_app(app, arguments)
