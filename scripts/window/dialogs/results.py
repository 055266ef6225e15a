"""The dialogs at the end of a game: its result, a round's scorecard, and a race's result."""

from functools import partial

from golf_scripts.window.dialogs.dialog import Action
from golf_scripts.window.dialogs.manager import WIDE, Dialogs
from golf_scripts.window.dialogs.panels import Table
from golf_scripts.window.dialogs.review import open_review
from golf_scripts.window.game import help_used
from golf_scripts.window.matches import HOLES, PAR, Finish, Race, Round, against_par, verdict
from golf_scripts.window.wording import brief, clock, count, listed, player_name


def show_result(dialogs: Dialogs) -> None:
    match = dialogs.session.match
    if isinstance(match, Round):
        _scorecard(dialogs, match)
    elif isinstance(match, Race):
        _race(dialogs, match)
    else:
        _game(dialogs)
    assert dialogs.current
    dialogs.current.passes_every_shortcut = True


def _review(dialogs: Dialogs) -> dict[str, Action]:
    game = dialogs.session.game
    review = partial(open_review, dialogs, game, partial(show_result, dialogs))
    return {"Review": review} if game.over and game.actions else {}


def _game(dialogs: Dialogs) -> None:
    session = dialogs.session
    game = session.game
    strokes = game.board.strokes
    dialog = dialogs.open("No more moves" if strokes else "You won!", 560)
    dialog.text(f"{count(strokes, 'stroke')}, {count(game.points, 'point')}", size=24)
    dialog.text(
        f"{game.deal.caption()}. {count(game.draws, 'stock draw')}, in {clock(game.seconds)}."
    )
    dialog.text(help_used(game.aids))

    actions: dict[str, Action] = {"New game": session.new_game, **_review(dialogs)}
    if game.actions:
        actions["Restart"] = session.restart
        actions["Undo"] = session.back_up
    dialog.buttons({**actions, "Close": None})


def _scorecard(dialogs: Dialogs, golf_round: Round) -> None:
    session = dialogs.session
    strokes = golf_round.strokes()
    dialog = dialogs.open("Round complete" if golf_round.over else "Scorecard", WIDE)
    blanks = [""] * (HOLES - len(strokes))
    to_par = [f"{score - PAR:+}" for score in strokes]
    rows = [
        ["Par", *[str(PAR)] * HOLES, str(PAR * HOLES)],
        ["Strokes", *map(str, strokes), *blanks, str(sum(strokes))],
        ["To par", *to_par, *blanks, f"{sum(strokes) - PAR * len(strokes):+}"],
    ]
    dialog.panel(Table(["Hole", *map(str, range(1, HOLES + 1)), "Total"], rows))

    aids = {aid for game in golf_round.games for aid in game.aids}
    dialog.text(
        f"After {count(len(strokes), 'hole')}, you are {against_par(strokes)}. {help_used(aids)}"
    )
    again = [str(hole) for hole, game in enumerate(golf_round.games, 1) if game.first_ending]
    if again:
        dialog.text(f"Played again: hole {listed(again)}. A hole's first result stands.")

    onward: dict[str, Action] = {}
    if golf_round.over:
        onward = {"New round": session.new_round, "New game": session.new_game}
    elif session.game.over:
        onward = {"Next hole": session.go_on}
    dialog.buttons({**onward, **_review(dialogs), "Close": None})


def _finish_row(finish: Finish) -> list[str]:
    player = brief(player_name(finish.player), 30)
    return [player, str(finish.cleared), str(finish.draws), f"{finish.seconds:.1f} s"]


def _race(dialogs: Dialogs, race: Race) -> None:
    session = dialogs.session
    finishes = race.finishes()
    dialog = dialogs.open("Race result" if race.over else "Player 2's turn", 560)
    rows = [_finish_row(finish) for finish in finishes]
    dialog.panel(Table(["", "Cards cleared", "Stock draws", "Time"], rows))

    for game in race.games:
        if game.result and game.result.aids:
            dialog.text(f"{game.player}: {help_used(game.result.aids)}")
        if game.first_ending:
            dialog.text(f"{game.player} played the deal again. The first result stands.")

    if race.over:
        dialog.text(verdict(*finishes), size=18)
        onward = {"New game": session.new_game, "Another race": dialogs.race}
        dialog.buttons({**onward, **_review(dialogs), "Close": None})
    else:
        dialog.text("Change seats. Player 2 gets the same deal.")
        dialog.buttons({"Start": session.go_on, "Close": None})
