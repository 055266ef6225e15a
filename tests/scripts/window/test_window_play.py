"""Playing by mouse and by keyboard, and the options."""

from pathlib import Path
from types import SimpleNamespace

import pygame
import pytest
from plain_golf import PlainGolf, board_text
from player import DEAL_2_WIN, KNOWN

import golf_agents
from golf_env.rules import RULES
from golf_scripts.window import coach, game, replay, screen
from golf_scripts.window.dialogs.help_pages import PAGES

RULE_NAMES = {"standard": "Standard", "microsoft": "Strict", "wrap": "Wraparound"}


def test_a_game_is_lost_by_right_clicks_and_backed_up_across_the_last_stock_card(start):
    Path("lost.txt").write_text(text := board_text(["9C", "2D"], "5H", [["KS", "6D"]]))
    player = start("--board lost.txt")
    player.click_pile(0)
    for point in ((5, 300), (700, 10)):
        player.click(point, pygame.BUTTON_RIGHT)
    player.wait(lambda: player.dialog)
    assert (player.dialog.title, player.lines[0]) == ("No more moves", "1 stroke, 10 points")
    player.button("Undo")
    assert (len(player.game.board.stock), player.game.over) == (1, False)
    player.menu("Game", "Undo")
    player.press("backspace", "backspace")
    assert PlainGolf(player.game.board.to_text()).observation() == PlainGolf(text).observation()
    player.menu("Game", "Redo")
    player.press("ctrl+y")
    assert player.game.actions == [0, 7]
    player.menu("Game", "Restart")
    assert (player.game.actions, player.game.undone, len(player.game.board.stock)) == ([], [], 2)


def test_an_illegal_move_says_why_only_while_messages_are_on(start):
    player = start()
    player.click_pile(0)
    assert "the 6 of spades does not play on the 2 of spades" in player.session.message
    player.menu("Options", "Messages")
    player.click_pile(0)
    assert (player.session.message, player.game.actions) == ("", [])
    assert not start().session.preferences.messages


def test_a_deck_changes_only_on_ok_and_is_remembered(start):
    player = start()
    before = player.picture()
    for ending, changed in (("Cancel", False), ("OK", True)):
        player.menu("Options", "Deck…")
        player.button("Fairway")
        player.button(ending)
        assert (player.picture() != before).any() == changed
    assert start().session.preferences.deck == "Fairway"


def test_rules_apply_at_once_to_a_fresh_deal_and_otherwise_to_the_next(start):
    player = start()
    player.menu("Options", "Rules…")
    player.button("Wraparound")
    player.button("OK")
    player.menu("Options", "Forced play")
    player.press("space")
    assert (player.game.deal.variant.rules, "forbids drawing" in player.session.message) == (
        "wrap",
        True,
    )
    player.press("3")
    player.menu("Options", "Forced play")
    assert (player.game.deal.variant.forced_play, player.game.actions) == (True, [2])
    player.menu("Game", "New")
    assert (
        player.game.deal.variant.rules,
        player.game.deal.variant.forced_play,
        player.game.actions,
    ) == (
        "wrap",
        False,
        [],
    )


def test_winnable_only_deals_only_winnable_games(start):
    player = start("--deal 1 --rules microsoft")
    player.menu("Options", "Winnable deals only")
    for _ in range(6):
        player.press("f2")
        player.wait(lambda: not player.session.dealing)
        assert golf_agents.solve(player.game.deal.number, rules="microsoft").winnable


def test_the_keyboard_alone_chooses_a_deal_plays_and_works_the_menus(start):
    player = start()
    player.press("alt+g", "down", "return")
    player.type("x")
    player.press("return")
    assert "whole number" in player.dialog.error
    player.press("backspace")
    player.type("1")
    player.press("return")
    assert player.game.board.to_text() == KNOWN[0]["board"]
    player.press("down", "return", "space", "right", "right", "return")
    assert player.game.actions == [7, 7, 1]
    player.press("f10", "right", "right", "return", "right", "return")
    assert player.session.preferences.deck == "Crimson"
    player.press("f1", "f2")
    assert (player.dialog, player.game.actions) == (None, [])


def test_every_help_topic_opens_and_exit_exits(start):
    player = start()
    for topic in PAGES:
        player.menu("Help", topic)
        assert player.lines == [PAGES[topic]]
        player.press("escape")
    player.press("f1")
    player.button("Scoring")
    assert player.dialog.title == "Help: Scoring"
    player.button("Close")
    player.menu("Game", "Exit")
    assert not player.app.running


def test_cards_glide_unless_animations_are_off(start, monkeypatch):
    monkeypatch.setattr(screen, "GLIDE_SECONDS", 1000)
    player = start()
    player.press("space")
    assert player.app.table.gliding
    player.menu("Options", "Animations")
    player.press("space")
    assert not player.app.table.gliding


def test_watch_steps_with_the_arrows_and_closes_on_escape(golf, monkeypatch):
    keys, moves = [pygame.K_RIGHT, pygame.K_RIGHT, pygame.K_LEFT, pygame.K_ESCAPE], []

    def note_and_press(surface, layout, figures, title):
        moves.append(int(figures["Move"]))
        pygame.event.post(pygame.Event(pygame.KEYDOWN, key=keys.pop(0), mod=0))

    monkeypatch.setattr(replay, "draw_panel", note_and_press)
    assert golf("watch greedy --pace 60").status == 0
    assert moves == [0, 1, 2, 1]


@pytest.mark.parametrize(
    ("rules", "waste", "rule"),
    [
        ("microsoft", "KH", "Under strict rules, nothing plays on a King."),
        ("standard", "KH", "Under standard rules, only a Queen plays on a King."),
        ("wrap", "KH", "Under wraparound rules, only an Ace or a Queen plays on a King."),
        ("standard", "AH", "Under standard rules, only a 2 plays on an Ace."),
        ("standard", "9H", "Only an 8 or a 10 plays on a 9."),
    ],
)
def test_a_refused_move_names_the_rule(start, rules, waste, rule):
    Path("board.txt").write_text(board_text(["2C"], waste, [["5D"]]))
    player = start(f"--board board.txt --rules {rules}")
    player.click_pile(0)
    assert player.status.endswith(rule)


def test_restart_and_a_race_on_this_deal_take_the_new_rules(start):
    player = start()
    for rules, keys in (
        ("wrap", ["f5"]),
        ("microsoft", ["f7", "up", "tab", "tab", "tab", "tab", "tab", "tab", "return"]),
    ):
        player.press("3")
        player.menu("Options", "Rules…")
        player.button(RULE_NAMES[rules])
        player.button("OK")
        player.press(*keys)
        assert (player.game.deal.number, player.game.deal.variant.rules, player.game.actions) == (
            2,
            rules,
            [],
        )
    player.menu("Options", "Forced play")
    player.press("3", "f5")
    player.button("Restart")
    assert (player.status, player.game.deal.variant.forced_play) == (
        "This race keeps its strict rules.",
        False,
    )


def test_the_clock_stops_behind_a_dialog_and_while_minimised(start, monkeypatch):
    now = [0]
    monkeypatch.setattr(game, "time", SimpleNamespace(monotonic=lambda: now[0]))
    player = start()
    for seconds, event in (
        (1000, lambda: player.press("3")),
        (5, lambda: player.press("f1")),
        (1000, lambda: player.press("escape")),
        (20, lambda: player.send(pygame.WINDOWMINIMIZED)),
        (1000, lambda: player.send(pygame.WINDOWRESTORED)),
        (40, player.app.frame),
    ):
        now[0] += seconds
        event()
    assert player.app.scene.time == "1:05"


def test_help_explains_every_option_and_the_rules_dialog_every_rule_set(start):
    player = start()
    player.menu("Help", "Options")
    for item in player.app.menu_bar.menus["Options"]:
        assert f"<b>{item.label.rstrip('…')}</b>" in player.lines[0]
    player.press("escape")
    player.menu("Options", "Rules…")
    assert tuple(line.split(":")[0] for line in player.lines) == tuple(map(RULE_NAMES.get, RULES))


def test_the_table_has_buttons_for_undo_hint_and_new(start, monkeypatch):
    monkeypatch.setattr(coach, "hint", lambda *_: coach.Advice("Play on."))
    player = start()
    player.click_on_table("Undo")
    assert (player.app.scene.enabled, player.game.aids) == (("Hint", "New"), set())
    before = player.picture()
    player.send(pygame.MOUSEMOTION, pos=player.app.scene.buttons["New"].center)
    assert (player.picture() != before).any()
    player.press("3", "space")
    player.click_on_table("Undo")
    player.click_on_table("Hint")
    player.wait(lambda: player.status == "Play on.")
    assert (player.game.actions, player.game.aids) == ([2], {"Backup", "hints"})
    player.click_on_table("New")
    assert (player.game.actions, "Resume" in player.status) == ([], True)


@pytest.mark.parametrize(
    ("key", "title"),
    [
        ("f3", "Choose a deal"),
        ("f7", "Race"),
        ("f8", "Unfinished games"),
        ("ctrl+s", "Save a board"),
    ],
)
def test_the_menus_keys_work_on_a_result(start, key, title):
    player = start()
    player.finish(DEAL_2_WIN)
    player.press(key)
    assert player.dialog.title == title


def test_the_table_the_result_and_the_record_show_the_same_time(start, monkeypatch):
    now = [0]
    monkeypatch.setattr(game, "time", SimpleNamespace(monotonic=lambda: now[0]))
    player = start()
    player.play(DEAL_2_WIN[:1])
    now[0] += 3.97
    player.finish(DEAL_2_WIN[1:])
    assert (player.app.scene.time, player.lines[1][-5:]) == ("0:03", "0:03.")
    assert player.record()[1][0].endswith("| 0:03")


def test_watch_shows_its_keys_and_whether_it_is_paused(golf, monkeypatch):
    keys, shown = [pygame.K_SPACE, pygame.K_END, pygame.K_ESCAPE], []

    def note_and_press(surface, style, words, urgent):
        shown.append(words)
        pygame.event.post(pygame.Event(pygame.KEYDOWN, key=keys.pop(0), mod=0))

    monkeypatch.setattr(replay, "draw_status", note_and_press)
    assert golf("watch greedy --size tiny --pace 60").status == 0
    assert [words.split(".")[0] for words in shown] == ["Playing", "Paused", "The end"]
    assert all(key in words for key in ("Space", "Left", "End", "Escape") for words in shown)
