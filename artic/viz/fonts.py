"""Fonts for labels in any script. matplotlib's own has IPA, but not Chinese, Japanese or Korean."""

from functools import cache
from pathlib import Path

import matplotlib

_OWN = str(Path(matplotlib.get_data_path(), "fonts", "ttf", "DejaVuSans.ttf"))
_WIDE = (
    "Noto Sans CJK SC", "Noto Sans CJK JP", "Source Han Sans SC", "WenQuanYi Micro Hei",
    "WenQuanYi Zen Hei", "Droid Sans Fallback", "Microsoft YaHei", "Yu Gothic", "Malgun Gothic",
    "Arial Unicode MS", "PingFang SC", "Hiragino Sans GB",
)  # fmt: skip


@cache
def installed_fallbacks() -> dict[str, str]:
    """Return the file of each well-known East Asian font that is installed, by family."""
    from matplotlib.font_manager import fontManager

    files = {f.name: f.fname for f in fontManager.ttflist if f.weight in (400, "normal", "regular")}
    return {family: files[family] for family in _WIDE if family in files}


def font_file(text: str) -> str:
    """Return the first font that has most of a text's characters. VTK uses only one."""
    if text.isascii():
        return _OWN
    from matplotlib.font_manager import get_font

    def n_known(path: str) -> int:
        return sum(bool(get_font(path).get_char_index(ord(letter))) for letter in set(text))

    return max([_OWN, *installed_fallbacks().values()], key=n_known)
