"""Reviews of the same games, as tables for the terminal and as one self-contained HTML page."""

from collections.abc import Sequence
from itertools import islice
from pathlib import Path

from golf_agents.evaluation.reports.pages import write_page
from golf_agents.evaluation.reports.skills import caption as skills_caption
from golf_agents.evaluation.reports.skills import findings as skill_findings
from golf_agents.evaluation.reports.skills import skills_table
from golf_agents.evaluation.reports.tables import footnotes, marked, with_interval
from golf_agents.evaluation.review.figures import Mistake, Reviewed
from golf_agents.players.playing import describe_move
from golf_env.boards.board import Board
from golf_env.cards import DRAW, RANK_NAMES, Size, card_name, rank_of
from golf_env.errors import printable

Table = list[list[str]]  # the headings, and then the rows

_LISTED = 5  # how many of each agent's costliest moves are in its table
_PICTURED = 12  # how many of them are on the page
_SEARCHED = 2000  # how many of them are searched for moves that differ


def _stock_bands(size: Size) -> list[tuple[int, int]]:
    """The first two quarters of the draws, where most is lost, and the rest."""
    quarter = round(size.stock / 4)
    first = size.stock - quarter
    second = size.stock - 2 * quarter
    return [(size.stock, first + 1), (first, second + 1), (second, 0)]


def amount(review: Reviewed, value: float) -> str:
    return f"{value:.2%}" if review.objective == "win" else f"{value:.3f}"


def _brief_amount(review: Reviewed, value: float) -> str:
    """Narrow enough to stand under a card."""
    if review.objective != "win":
        return f"{value:.2f}"
    return "<0.1%" if 0 < value < 0.0005 else f"{value:.1%}".replace(".0%", "%")


def caption(review: Reviewed) -> str:
    blind = "" if review.count_cards else " without unseen"
    return skills_caption([review.skills], more=blind)


def note(review: Reviewed) -> str:
    if review.objective == "win" and not review.optimum:
        return "No order of the stock lets any of these layouts be won; try --objective strokes."
    best = amount(review, review.optimum)
    result = f"wins {best} of games" if review.objective == "win" else f"averages {best} strokes"
    if review.shuffles > 1:
        counted = "count only the shuffles"
    else:
        counted = "are too wide with one shuffle of each"
    return (
        f"On these layouts, perfect play with the stock hidden {result}. "
        "The skills' intervals take the layouts as a sample of all deals. "
        f"The other figures are for these very layouts, and their intervals {counted}."
    )


def skills(reviews: Sequence[Reviewed]) -> Table:
    return skills_table([review.skills for review in reviews], with_percent=False)


def findings(reviews: Sequence[Reviewed]) -> list[str]:
    return list(skill_findings([review.skills for review in reviews]))


def figures(reviews: Sequence[Reviewed]) -> Table:
    is_for_wins = reviews[0].objective == "win"
    form = ".2f" if is_for_wins else ".3f"
    scale = 100 if is_for_wins else 1
    loss = "points lost a game" if is_for_wins else "strokes lost a game"
    headings = ["agent"]
    if reviews[0].percent_of_optimal is not None:
        headings.append("% of optimal")

    table = [[*headings, loss, "mistakes a game", "ms/game"]]
    for review in reviews:
        row = [marked(review.agent, review)]
        percent = review.percent_of_optimal
        if percent is not None and review.percent_of_optimal_interval:
            row.append(with_interval(percent, review.percent_of_optimal_interval, ".2f"))
        given_away = review.mean_given_away
        row.append(with_interval(given_away, review.mean_given_away_interval, form, scale))
        mistakes = (review.given_away > 0).sum() / len(review.deals) / review.shuffles
        table.append([*row, f"{mistakes:.2f}", f"{1000 * review.seconds_per_game:,.2f}"])
    return table


def shares(reviews: Sequence[Reviewed]) -> Table:
    """The share of each agent's loss, by the cards in the stock and by kind."""
    *kinds, forfeits = reviews[0].given_away_by_kind
    if any(review.given_away_by_kind[forfeits] for review in reviews):
        kinds.append(forfeits)
    bands = _stock_bands(reviews[0].variant.shape)

    table = [["share of the loss", *(f"stock {high}-{low}" for high, low in bands), *kinds]]
    for review in reviews:
        by_stock = review.given_away_by_stock
        by_kind = review.given_away_by_kind
        parts = [sum(by_stock[low : high + 1]) for high, low in bands]
        parts += [by_kind[kind] for kind in kinds]
        cells = [f"{part / sum(by_stock):.0%}" if any(by_stock) else "-" for part in parts]
        table.append([printable(review.agent), *cells])
    return table


def _place(review: Reviewed, mistake: Mistake) -> str:
    if isinstance(mistake.deal, Board):
        return f"board {review.deals.index(mistake.deal) + 1}"
    return f"deal {mistake.deal}"


def _different_mistakes(review: Reviewed, count: int) -> list[Mistake]:
    """Return the costliest mistakes, with each blunder only once.

    One blunder recurs in many of a layout's games, with other cards left to draw.
    """
    found: dict[tuple[int | Board, str, str], Mistake] = {}
    for mistake in islice(review.mistakes(), _SEARCHED):
        move = describe_move(mistake.board, mistake.action)
        better = describe_move(mistake.board, mistake.best_action)
        found.setdefault((mistake.deal, move, better), mistake)
        if len(found) == count:
            break
    return list(found.values())


def costliest(review: Reviewed) -> Table:
    table = [["layout", "waste", "move", "better", "stock", "times", "loss"]]
    for mistake in _different_mistakes(review, _LISTED):
        board = mistake.board
        row = [
            _place(review, mistake),
            card_name(board.waste),
            describe_move(board, mistake.action),
            describe_move(board, mistake.best_action),
            str(len(board.stock)),
            f"{mistake.times:,}",
            amount(review, mistake.given_away),
        ]
        table.append(row)
    return table


def _unseen(board: Board) -> str:
    return " ".join(RANK_NAMES[rank] for rank in sorted(map(rank_of, board.stock)))


def write_report(reviews: Sequence[Reviewed], path: Path, command: str) -> None:
    write_page(
        path,
        "review.html",
        f"{reviews[0].variant.shape.env_id} review",
        command,
        caption=caption(reviews[0]),
        note=note(reviews[0]),
        footnotes=footnotes(reviews),
        skills=skills(reviews),
        findings=findings(reviews),
        tables=[figures(reviews), shares(reviews)],
        sections=[(review, _different_mistakes(review, _PICTURED)) for review in reviews],
        DRAW=DRAW,
        amount=amount,
        brief_amount=_brief_amount,
        card_name=card_name,
        describe_move=describe_move,
        place=_place,
        printable=printable,
        unseen=_unseen,
    )
