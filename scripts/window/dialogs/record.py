"""The Record: each rule set's figures, a list of games, rounds and races, and a way into each."""

from functools import partial
from statistics import fmean

from golf_agents.evaluation.estimates.intervals import rate_interval
from golf_scripts.window.dialogs.dialog import Action
from golf_scripts.window.dialogs.manager import WIDEST, Dialogs, local_time
from golf_scripts.window.dialogs.panels import Listing, Table
from golf_scripts.window.dialogs.review import open_replay, open_review
from golf_scripts.window.game import SECOND_PLAYER, UNDO, Game
from golf_scripts.window.matches import HOLES, PERSON, against_par, verdict
from golf_scripts.window.saved.scores import Ending, Standing
from golf_scripts.window.wording import brief, clock, count, player_name, rules_name

_OWN = "Your games"
_FILES = "Board files"
_ROWS = 13  # how many rows the figures and the list have between them
_FIGURES = ["Rules", "Won", "Won unaided", "Likely rate", "Mean strokes", "Streak", "Best streak"]
_GAMES = ["When", "Deal", "Rules", "Help", "Strokes", "Points", "Time"]
_KEY = (
    "A game counts once, by its best ending. One that you left counts as lost until you finish it. "
    "The likely rate is how often you would win unaided in the long run, with 95% confidence. "
    "A streak is of unaided wins."
)


def _shelf_of(score: Ending) -> str:
    if score.player == SECOND_PLAYER:
        return SECOND_PLAYER
    return _FILES if score.deal is None else _OWN


def _rule_set(score: Ending) -> str:
    """Winnable deals are far easier, so they have figures of their own."""
    parts = [rules_name(score.rules).capitalize()]
    if score.forced_play:
        parts.append("forced")
    if score.winnable:
        parts.append("winnable")
    return ", ".join(parts)


def _is_unaided_win(ending: Ending) -> bool:
    return not (ending.strokes or ending.aids)


def _figures_row(rules: str, newest_first: list[Ending]) -> list[str]:
    """The figures for one rule set.

    A game counts once, by its best ending or as it was left. A streak is of wins without help.
    """
    games: dict[str, list[Ending]] = {}
    for score in reversed(newest_first):
        if _rule_set(score) == rules:
            games.setdefault(score.game, []).append(score)

    strokes = [min(ending.strokes for ending in endings) for endings in games.values()]
    unaided = [any(map(_is_unaided_win, endings)) for endings in games.values()]
    streaks = [0]
    for won in unaided:
        streaks.append(streaks[-1] + 1 if won else 0)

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
    if score.unfinished:
        strokes = f"unfinished, {score.strokes}"
    elif score.strokes:
        strokes = str(score.strokes)
    else:
        strokes = "won"

    return [
        local_time(score.finished),
        f"{part}: {deal}" if part else deal,
        _rule_set(score),
        ", ".join(score.aids.replace(UNDO, "Undo").split()),
        strokes,
        str(score.points),
        clock(score.seconds),
    ]


def _summary(match: Standing) -> str:
    if match.opponent is not None:
        if match.opponent == PERSON:
            opponent = "a second person"
        else:
            opponent = brief(player_name(match.opponent), 30)
        finishes = match.finishes()
        result = verdict(*finishes) if len(finishes) == 2 else "unfinished"
        return f"Race against {opponent}: {result}"

    strokes = match.strokes()
    total = f"{count(sum(strokes), 'stroke')}, {against_par(strokes)}"
    if len(strokes) == HOLES:
        return f"Round: {total}"
    if strokes:
        return f"Round, unfinished after {count(len(strokes), 'hole')}: {total}"
    return "Round: unfinished"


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
            part = f"Hole {hole}" if group.opponent is None else "Race"
            rows.append((_game_row(score, part), score))
    return rows


def open_record(dialogs: Dialogs, shelf: str = _OWN, chosen: int = 0) -> None:
    dialog = dialogs.open("Record", WIDEST)
    session = dialogs.session
    scores = [score for score in session.record.scores() if _shelf_of(score) == shelf]
    shelves = (_OWN, _FILES, SECOND_PLAYER)
    dialog.row({name: partial(open_record, dialogs, name) for name in shelves})
    dialog.light(shelf)

    if not session.record.is_readable:
        dialog.text("The record cannot be read, so your earlier games are not shown.")
    elif not scores:
        dialog.text("No such game has been played yet.")
    if not scores:
        dialog.buttons({"Close": None})
        return

    rule_sets = sorted(set(map(_rule_set, scores)))
    figures = [_figures_row(rules, scores) for rules in rule_sets]
    dialog.panel(Table(_FIGURES, figures))
    dialog.text(_KEY, size=12)

    rows, games = zip(*_listed(scores, session.record.standings()), strict=True)
    room = max(_ROWS - len(figures), 1)
    listing = Listing(_GAMES, rows, left=4, room=room, chosen=chosen)
    dialog.panel(listing)

    def back() -> None:
        open_record(dialogs, shelf, listing.chosen)

    def chosen_game() -> Game:
        return games[listing.chosen].replayed()

    def play_again() -> None:
        dialogs.leave_for(partial(session.start, chosen_game().deal))

    actions: dict[str, Action | None] = {
        "Review": lambda: open_review(dialogs, chosen_game(), back),
        "Replay": lambda: open_replay(dialogs, chosen_game(), back),
        "Play again": play_again,
        "Close": None,
    }
    dialog.buttons(actions)
