"""The Record: figures for each rule set, a list of games, rounds and races, and a way into each game."""

from functools import partial
from itertools import accumulate
from statistics import fmean

from golf_agents.evaluation.estimates.intervals import rate_interval
from golf_scripts.window.dialogs.dialog import Action
from golf_scripts.window.dialogs.manager import WIDEST, Dialogs, local_time
from golf_scripts.window.dialogs.panels import Listing, Table
from golf_scripts.window.dialogs.review import open_replay, open_review
from golf_scripts.window.game import SECOND_PLAYER, UNDO
from golf_scripts.window.matches import HOLES, PERSON, against_par, verdict
from golf_scripts.window.saved.scores import Ending, Standing
from golf_scripts.window.wording import brief, clock, count, player_name, rules_name

_OWN, _FILES = "Your games", "Board files"
_ROWS = 13  # that the figures and the list share
_FIGURES = ["Rules", "Won", "Won unaided", "Likely rate", "Mean strokes", "Streak", "Best streak"]
_GAMES = ["When", "Deal", "Rules", "Help", "Strokes", "Points", "Time"]
_KEY = (
    "A game counts once, by its best ending. One that you left counts as lost until you finish it. "
    "The likely rate is how often you would win unaided in the long run, with 95% confidence. "
    "A streak is of unaided wins."
)


def _shelf_of(score: Ending) -> str:
    return (
        SECOND_PLAYER if score.player == SECOND_PLAYER else _FILES if score.deal is None else _OWN
    )


def _rule_set(score: Ending) -> str:
    """Winnable deals are far easier, so they have figures of their own."""
    marks = {"forced": score.forced_play, "winnable": score.winnable}
    return ", ".join(
        [rules_name(score.rules).capitalize(), *(mark for mark in marks if marks[mark])]
    )


def _figures_row(rules: str, newest_first: list[Ending]) -> list[str]:
    """A game counts once, by its best ending or as it was left. A streak is of wins without help."""
    games: dict[str, list[Ending]] = {}
    for score in reversed(newest_first):
        if _rule_set(score) == rules:
            games.setdefault(score.game, []).append(score)
    strokes = [min(ending.strokes for ending in endings) for endings in games.values()]
    unaided = [
        any(not (ending.strokes or ending.aids) for ending in endings) for endings in games.values()
    ]
    streaks = list(accumulate(unaided, lambda streak, won: streak + 1 if won else 0, initial=0))
    rate = rate_interval(sum(unaided), len(games))
    return [
        rules,
        f"{strokes.count(0):,} of {len(games):,}",
        f"{sum(unaided):,} ({rate.value:.0%})",
        f"{rate.low:.0%} to {rate.high:.0%}",
        f"{fmean(strokes):.1f}",
        str(streaks[-1]),
        str(max(streaks)),
    ]


def _game_row(score: Ending, part: str) -> list[str]:
    deal = brief(str(score.deal or score.title), 16)
    return [
        local_time(score.finished),
        f"{part}: {deal}" if part else deal,
        _rule_set(score),
        ", ".join(score.aids.replace(UNDO, "Undo").split()),
        f"unfinished, {score.strokes}" if score.unfinished else str(score.strokes or "won"),
        str(score.points),
        clock(score.seconds),
    ]


def _summary(match: Standing) -> str:
    if match.opponent is not None:
        opponent = (
            "a second person"
            if match.opponent == PERSON
            else brief(player_name(match.opponent), 30)
        )
        finishes = match.finishes()
        return (
            f"Race against {opponent}: {verdict(*finishes) if len(finishes) == 2 else 'unfinished'}"
        )
    strokes = match.strokes()
    total = f"{count(sum(strokes), 'stroke')}, {against_par(strokes)}"
    if len(strokes) == HOLES:
        return f"Round: {total}"
    return (
        f"Round, unfinished after {count(len(strokes), 'hole')}: {total}"
        if strokes
        else "Round: unfinished"
    )


def _listed(scores: list[Ending], matches: list[Standing]) -> list[tuple[list[str], Ending]]:
    """Each row and its game. The games of a match lie together, under its result."""
    match_of = {game: match for match in matches for game in match.games.split()}
    groups: dict[Standing | Ending, list[Ending]] = {}
    for score in scores:
        groups.setdefault(match_of.get(score.game, score), []).append(score)
    rows = []
    for group, members in groups.items():
        if isinstance(group, Ending):
            rows.append((_game_row(group, ""), group))
            continue
        rows.append(([_summary(group)], members[0]))
        for score in members:
            hole = group.games.split().index(score.game) + 1
            rows.append(
                (_game_row(score, f"Hole {hole}" if group.opponent is None else "Race"), score)
            )
    return rows


def open_record(dialogs: Dialogs, shelf: str = _OWN, chosen: int = 0) -> None:
    dialog, session = dialogs.open("Record", WIDEST), dialogs.session
    scores = [score for score in session.record.scores() if _shelf_of(score) == shelf]
    dialog.row(
        {name: partial(open_record, dialogs, name) for name in (_OWN, _FILES, SECOND_PLAYER)}
    )
    dialog.light(shelf)
    if not session.record.is_readable:
        dialog.text("The record cannot be read, so your earlier games are not shown.")
    elif not scores:
        dialog.text("No such game has been played yet.")
    if not scores:
        dialog.buttons({"Close": None})
        return
    figures = [_figures_row(rules, scores) for rules in sorted(set(map(_rule_set, scores)))]
    dialog.panel(Table(_FIGURES, figures))
    dialog.text(_KEY, size=12)
    rows, games = zip(*_listed(scores, session.record.standings()), strict=True)
    listing = Listing(_GAMES, rows, 4, max(_ROWS - len(figures), 1), chosen)
    dialog.panel(listing)

    def back() -> None:
        open_record(dialogs, shelf, listing.chosen)

    def play_again() -> None:
        dialogs.leave_for(partial(session.start, games[listing.chosen].replayed().deal))

    actions: dict[str, Action | None] = {
        "Review": lambda: open_review(dialogs, games[listing.chosen].replayed(), back),
        "Replay": lambda: open_replay(dialogs, games[listing.chosen].replayed(), back),
        "Play again": play_again,
    }
    dialog.buttons(actions | {"Close": None})
