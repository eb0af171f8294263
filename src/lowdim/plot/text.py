"""Users' text in a figure: never read as mathematics, and in a font that has its characters."""

import re
from collections.abc import Iterable
from typing import Any

from matplotlib import font_manager, rcParams

from lowdim.errors import warn

_CJK_TEXT = re.compile("[\u2e80-\u9fff\uac00-\ud7af\uff00-\uffef]")
_CJK_FONT = re.compile("CJK|Source Han|WenQuanYi|PingFang|Hiragino|YaHei|SimHei|Arial Unicode")


def text_style(texts: Iterable[object]) -> dict[str, Any]:
    """Keywords for any matplotlib text that shows one of ``texts``."""
    style: dict[str, Any] = {"parse_math": False}
    if _CJK_TEXT.search("".join(map(str, texts))):
        fonts = sorted(filter(_CJK_FONT.search, font_manager.get_font_names()))
        if not fonts:
            warn(
                "No font here has Chinese, Japanese or Korean characters. Install Noto Sans CJK "
                "(fonts-noto-cjk on Debian), then delete matplotlib's cache folder."
            )
        style["fontfamily"] = [*rcParams["font.family"], *fonts[:1]]
    return style
