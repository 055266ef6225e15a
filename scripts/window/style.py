"""The colours and type of the window's menus and dialogs, at any size.

The font is the one that comes with pygame_gui.
"""

import functools
from dataclasses import dataclass
from importlib.resources import files
from typing import Any

import pygame

PAPER = "#f7f8f4"
INK = "#22292b"
FAINT = "#6b756f"
RULE = "#cfd6d1"

ACCENT = "#23744a"
LIGHT_ACCENT = "#a5d3b7"
WASH = "#e3ece5"
FOCUS = "#e0a100"
ERROR = "#b3261e"

CURSOR = "#4fc3ff"
LUCK = "#2f6fc4"
MISTAKE = "#e8392c"

TEXT_SIZE = 14
PAGE = (800, 600)  # lengths are given as the pixels that they take in a window of this size

_COLOURS = {
    **dict.fromkeys(("normal_text", "hovered_text", "active_text", "text_cursor"), INK),
    **dict.fromkeys(("normal_border", "hovered_border", "disabled_border", "active_border"), RULE),
    **dict.fromkeys(("selected_bg", "selected_border"), ACCENT),
    **dict.fromkeys(("hovered_bg", "active_bg"), WASH),
    **dict.fromkeys(("normal_bg", "selected_text"), "#ffffff"),
    **dict.fromkeys(("dark_bg", "disabled_bg", "disabled_dark_bg"), PAPER),
    "disabled_text": FAINT,
}


@dataclass(frozen=True)
class Style:
    scale: float = 1

    @classmethod
    def fitting(cls, size: tuple[int, int]) -> "Style":
        """The style for a window of this size.

        The scale grows in tenths, so that dragging the window's edge seldom lays a dialog out
        again.
        """
        tenths = min(10 * size[0] // PAGE[0], 10 * size[1] // PAGE[1])
        return cls(max(tenths, 5) / 10)

    def px(self, length: float) -> int:
        return round(length * self.scale)

    def words(
        self, text: str, colour: str = INK, size: int = TEXT_SIZE, bold: bool = False, wrap: int = 0
    ) -> pygame.Surface:
        """Set plain text, in lines of at most `wrap` real pixels."""
        return _words(text, colour, int(size * self.scale), bold, wrap)

    def theme(self) -> dict[str, Any]:
        """This style as a theme for pygame_gui."""
        font = {"name": "noto_sans", "size": str(int(TEXT_SIZE * self.scale))}
        flat = {"shape": "rectangle", "shadow_width": "0", "border_width": "0"}
        edged = flat | {"border_width": str(self.px(1))}
        rounded = edged | {"shape": "rounded_rectangle", "shape_corner_radius": str(self.px(4))}
        indented = {"text_horiz_alignment": "left", "text_horiz_alignment_padding": str(self.px(6))}
        button = {"font": font, "misc": rounded | {"text_vert_alignment": "center"}}
        return {
            "defaults": {"colours": _COLOURS},
            "button": button,
            "text_entry_line": {
                "font": font,
                "misc": rounded | {"padding": f"{self.px(6)},{self.px(4)}"},
                "colours": {"dark_bg": "#ffffff"},
            },
            "text_box": {"font": font, "misc": flat | {"padding": "0,0", "line_spacing": "1.0"}},
            "window": {"misc": flat | {"enable_title_bar": "0"}},
            "selection_list": {"misc": edged | {"list_item_height": str(self.px(24))}},
            "selection_list.button": {"font": font, "misc": flat | indented},
            "file_dialog.#home_icon_button": button,
            "file_dialog.#parent_icon_button": button,
            "vertical_scroll_bar": {"misc": flat | {"enable_arrow_buttons": "0"}},
            "vertical_scroll_bar.#sliding_button": {"colours": {"normal_bg": RULE}},
        }


@functools.cache
def _font(size: int, bold: bool) -> pygame.Font:
    # Gymnasium's envs quit pygame as they close, which frees the fonts.
    pygame.register_quit(_font.cache_clear)
    weight = "Bold" if bold else "Regular"
    path = files("pygame_gui.data") / f"NotoSans-{weight}.ttf"
    return pygame.Font(str(path), size)


@functools.lru_cache(maxsize=512)
def _words(text: str, colour: str, size: int, bold: bool, wrap: int) -> pygame.Surface:
    printable = "".join(
        letter if letter.isprintable() or letter == "\n" else "?" for letter in text
    )
    return _font(size, bold).render(printable, True, colour, wraplength=wrap)
