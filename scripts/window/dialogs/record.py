"""The Record: figures for each rule set, a list of games, and a way into each game."""

import threading
from functools import partial

from golf_agents.evaluation.estimates.intervals import rate_interval
from golf_scripts.window.dialogs.dialog import Action
from golf_scripts.window.dialogs.manager import WIDEST, Dialogs, local_time
from golf_scripts.window.dialogs.panels import Listing, Table
from golf_scripts.window.dialogs.review import open_replay, open_review
from golf_scripts.window.saved.figures import OWN, SHELVES, Figures, figures_by_rules, rule_set, shelf_of
from golf_scripts.window.saved.record import Score
from golf_scripts.window.session import Session
from golf_scripts.window.wording import brief, clock

_ROWS = 13  # that the figures and the list share
_FIGURES = ["Rules", "Games", "Won", "Won unaided (95% interval)", "Mean strokes", "Streak", "Best streak"]
_GAMES = ["Finished", "Deal", "Rules", "Help", "Strokes", "Points", "Time"]


def load_statistics() -> None:
    """The first interval loads SciPy, which would hold up the Record for over a second."""
    threading.Thread(target=rate_interval, args=(0, 1)).start()


def _figures_row(rules: str, figures: Figures) -> list[str]:
    rate = rate_interval(figures.unaided_wins, figures.games)
    return [
        rules,
        f"{figures.games:,}",
        f"{figures.wins:,}",
        f"{figures.unaided_wins:,}, or {rate.value:.0%} ({100 * rate.low:.0f} to {100 * rate.high:.0f})",
        f"{figures.mean_strokes:.1f}",
        str(figures.streak),
        str(figures.best_streak),
    ]


def _game_row(score: Score) -> list[str]:
    return [
        local_time(score.finished),
        brief(str(score.deal or score.title), 16),
        rule_set(score),
        ", ".join(score.aids.split()),
        str(score.strokes or "won"),
        str(score.points),
        clock(score.seconds),
    ]


def open_record(session: Session, dialogs: Dialogs, shelf: str = OWN, chosen: int = 0) -> None:
    scores = [score for score in session.record.scores() if shelf_of(score) == shelf]
    dialog = dialogs.open("Record", WIDEST)
    dialog.row({name: partial(open_record, session, dialogs, name) for name in SHELVES})
    dialog.light(shelf)
    if not scores:
        dialog.text("No such game has been finished yet.")
        dialog.buttons({"Close": None})
        return
    figures = figures_by_rules(scores)
    dialog.panel(Table(_FIGURES, [_figures_row(*item) for item in figures.items()]))
    dialog.text("A game counts once, by its best ending. A streak is of games won without help.", size=12)
    listing = Listing(_GAMES, [*map(_game_row, scores)], 4, max(_ROWS - len(figures), 1), chosen)
    dialog.panel(listing)

    def back() -> None:
        open_record(session, dialogs, shelf, listing.chosen)

    def play_again() -> None:
        dialogs.leave_for(partial(session.start, scores[listing.chosen].replayed().deal))

    actions: dict[str, Action | None] = {
        "Review": lambda: open_review(dialogs, scores[listing.chosen].replayed(), back),
        "Replay": lambda: open_replay(dialogs, scores[listing.chosen].replayed(), back),
        "Play again": play_again,
    }
    dialog.buttons(actions | {"Close": None})
