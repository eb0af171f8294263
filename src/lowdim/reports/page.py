"""The file: a template, filled with escaped text and with everything that it shows."""

import base64
import platform
from dataclasses import dataclass
from importlib.metadata import version
from io import BytesIO
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from matplotlib import rc_context
from matplotlib.figure import Figure

from lowdim import io
from lowdim.io.outputs import PathLike

_LIBRARIES = ["lowdim", "numpy", "scipy", "scikit-learn", "numba", "matplotlib", "plotly"]


@dataclass(frozen=True)
class Picture:
    title: str
    caption: str
    source: str
    is_wide: bool

    @classmethod
    def of(cls, figure: Figure, title: str, caption: str) -> "Picture":
        drawing = BytesIO()
        with rc_context({"svg.hashsalt": "lowdim", "svg.fonttype": "path"}):
            figure.savefig(drawing, format="svg", dpi=200, metadata={"Date": None})
        source = data_url("image/svg+xml", drawing.getvalue())
        return cls(title, caption, source, is_wide=figure.get_figwidth() > 7)


def data_url(kind: str, content: bytes) -> str:
    return f"data:{kind};base64,{base64.b64encode(content).decode()}"


def write_page(path: PathLike, template: str, **content: Any) -> None:
    templates = Environment(
        loader=PackageLoader("lowdim.reports"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    versions = {"Python": platform.python_version()} | {name: version(name) for name in _LIBRARIES}
    page = templates.get_template(template).render(versions=versions, **content)
    with io.replacing(path) as draft:
        draft.write_text(page, encoding="utf-8", errors="replace")
