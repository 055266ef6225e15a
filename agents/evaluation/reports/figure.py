"""What every chart shares: its style, names and footnotes, and the files that it is saved as."""

import io
import textwrap
import warnings
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.figure import Figure

from golf_agents.evaluation.reports.text import as_tex
from golf_agents.storage.files import export
from golf_env.errors import printable

GREEN = "#2e7d55"
GOLD = "#d9a420"
GREY = "#808a86"
_STYLE: Any = {
    "svg.fonttype": "none",
    "pdf.fonttype": 42,  # TrueType, since publishers refuse Type 3
    "svg.hashsalt": "golf",
    "font.size": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#9aa3a0",
    "figure.constrained_layout.use": True,
}
_LONGEST_NAME = 32
_NOTE_LETTERS = 14  # in an inch of a footnote
_NOTE_INCHES = 0.16  # for each line of a footnote

styled = matplotlib.rc_context(_STYLE)


class Chart(Figure):
    """A figure that a notebook shows without pyplot.

    It is saved with fonts that publishers take.
    """

    @styled
    def savefig(self, *arguments: Any, **keywords: Any) -> None:
        with warnings.catch_warnings():
            # A missing glyph does no harm, since a browser draws the SVG's text with its own fonts.
            warnings.filterwarnings("ignore", "Glyph")
            super().savefig(*arguments, **keywords)

    def to_bytes(self, kind: str = "svg", dpi: int = 160) -> bytes:
        picture = io.BytesIO()
        metadata = {"Date": None} if kind == "svg" else None
        self.savefig(picture, format=kind, dpi=dpi, metadata=metadata)
        return picture.getvalue()

    def write(self, path: Path) -> None:
        export(path, self.to_bytes(path.suffix[1:].lower()))

    def _repr_png_(self) -> bytes:
        return self.to_bytes("png", dpi=100)

    def add_footnotes(self, notes: list[str]) -> None:
        """The notes go under the title, where no legend lies."""
        letters = int(_NOTE_LETTERS * self.get_figwidth())
        lines: list[str] = []
        for note in notes:
            lines += map(plain, textwrap.wrap(note, letters, subsequent_indent="   "))
        if not lines:
            return

        title = self.get_suptitle()
        self.set_figheight(self.get_figheight() + _NOTE_INCHES * len(lines))
        text = "\n".join([title, *lines] if title else lines)
        self.suptitle(text, x=0.01, ha="left", fontsize=9)


def ink() -> Any:
    """The colour of text in the caller's style, which may be dark."""
    return matplotlib.rcParams["text.color"]


def plain(text: str) -> str:
    """Escape text for matplotlib.

    Matplotlib takes dollar signs for mathematics, and under `text.usetex` it hands all text to TeX.
    """
    return as_tex(text) if matplotlib.rcParams["text.usetex"] else text.replace("$", r"\$")


def short_name(name: str) -> str:
    name = printable(name)
    return plain(name if len(name) <= _LONGEST_NAME else "…" + name[1 - _LONGEST_NAME :])
