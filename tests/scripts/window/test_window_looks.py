"""Sizes, opacity, and an idle window."""

from types import SimpleNamespace

import numpy as np
import pygame
import pytest
from plain_golf import board_text
from player import ONE_IN_TWO

from golf_env.cards import DECK
from golf_env.drawing import card_art
from golf_scripts.window import game
from golf_scripts.window.style import Style


@pytest.mark.parametrize("size", [(640, 480), (2560, 1440)])
def test_clicks_follow_the_cards_and_the_menus_when_the_window_is_resized(start, size):
    player = start()
    player.app.window.size = size
    player.click_pile(2)
    assert (player.picture().shape[1::-1], player.game.actions) == (size, [2])
    player.menu("Game", "Undo")
    assert player.game.actions == []


def test_an_open_dialog_grows_with_the_window_and_keeps_what_was_typed_and_chosen(start):
    player = start()
    player.press("f3")
    player.type("17")
    small = player.dialog.sheet.rect
    player.app.window.size = (2560, 1440)
    player.app.frame()
    assert player.dialog.sheet.rect.size == pytest.approx(
        (2.4 * small.width, 2.4 * small.height), rel=0.03
    )
    player.button("OK")
    player.menu("Options", "Deck…")
    player.button("Slate")
    player.app.window.size = (800, 600)
    player.app.frame()
    player.button("OK")
    assert (player.game.deal.number, player.session.preferences.deck) == (17, "Slate")


def test_every_dialog_fits_the_small_window(start):
    player = start(board=ONE_IN_TWO)
    player.finish([7, 0, 7, 0, 7, 0])
    for keys in (
        ["f1"],
        ["f3"],
        ["f4", "right"],
        ["f7"],
        ["f8"],
        ["r"],
        ["ctrl+o", "return"],
        ["ctrl+s"],
    ):
        player.press("escape", *keys)
        assert pygame.Rect(0, 0, 800, 600).contains(player.dialog.sheet.rect), keys


def test_nothing_shows_through_a_card(start):
    pictures = []
    for hidden in ("KS", "2H"):
        player = start(board=board_text(["9C"], "5H", [[hidden, "7D"]]))
        card = player.app.scene.layout.card(0, 1).inflate(-16, -16)
        pictures.append(player.picture()[card.top : card.bottom, card.left : card.right])
    assert np.array_equal(*pictures)
    for art in (card_art.face(DECK[0], (97, 136)), card_art.back("Navy", (271, 379))):
        assert pygame.surfarray.array_alpha(art)[8:-8, 8:-8].min() == 255


@pytest.mark.parametrize("keys", [[], ["f10"], ["f1"], ["f3"], ["f4"], ["ctrl+o"]])
def test_an_idle_window_draws_nothing_until_it_is_uncovered(start, keys):
    player = start()
    player.press(*keys)
    assert [player.app.frame() for _ in range(30)][-5:] == [False] * 5
    pygame.event.post(pygame.Event(pygame.WINDOWEXPOSED))
    assert player.app.frame()


def test_a_tick_of_the_clock_is_drawn_as_a_whole_frame_would_draw_it(start, monkeypatch):
    now = [0]
    monkeypatch.setattr(game, "time", SimpleNamespace(monotonic=lambda: now[0]))
    player = start()
    player.press("3")
    before = player.picture()
    now[0] += 601
    ticked = player.picture()
    player.send(pygame.WINDOWEXPOSED)
    assert (np.array_equal(ticked, before), np.array_equal(ticked, player.picture())) == (
        False,
        True,
    )


def test_the_window_opens_at_its_last_size_if_the_screen_has_room(start):
    start()
    screen_width = pygame.display.get_desktop_sizes()[0][0]
    for width, expected in ((900, 900), (screen_width + 100, screen_width)):
        player = start()
        player.app.window.size = (width, 700)
        player.close()
        assert start().opening_size == (expected, 700)


def test_words_are_set_after_another_env_has_quit_pygame():
    pygame.font.init()
    width = Style().words("before").width
    pygame.quit()
    pygame.font.init()
    assert Style().words("before and after").width > width
