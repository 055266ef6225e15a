"""Agents' skills in words: one table, and a few sentences on what each agent lacks."""

from collections.abc import Iterator, Sequence

from golf_agents.evaluation.games import deals_name
from golf_agents.evaluation.reports.tables import footnotes, marked
from golf_agents.evaluation.reports.terms import OF_GROUPS, budget_notes, listed, training_note
from golf_agents.evaluation.reports.text import table_text, wrapped
from golf_agents.evaluation.skills.scores import SKILLS, Skills, in_words
from golf_env.errors import printable
from golf_env.variant import Variant

SCORES_ZERO = {"which_card": "any card", "when_to_stop": "always plays", "remembering": "no memory"}
_COSTS = {
    "which_card_cost": '"which card"',
    "when_to_stop_cost": '"when to stop"',
    "forfeit_cost": "forfeits",
}
_NARROWEST_NAME = 5  # letters. A name is folded so that the table stays in one piece.


def caption(rows: Sequence[Skills], more: str = "") -> str:
    """`more` reads on from the rules."""
    first = rows[0]
    deals = deals_name(first.deals, first.deal_range)
    orders = "1 stock order" if first.shuffles == 1 else f"{first.shuffles:,} stock orders"
    variant = Variant(first.rules, first.forced_play, first.size)
    return f"{deals} x {orders}, {variant}{more}; 95% intervals in brackets"


def label(row: Skills) -> str:
    return marked(f"{row.agent} ({len(row.runs)} runs)" if row.runs else row.agent, row)


def skills_table(rows: Sequence[Skills], with_percent: bool = True) -> list[list[str]]:
    """Return the headings and the rows. The last two rows say what the ends of the scale mean."""
    columns = [["agent", *map(label, rows), "", "0 means", "100 means"]]
    if with_percent:
        percents = [row.shown("percent_of_optimal") for row in rows]
        columns.append(["% of optimal", *percents, "", "no wins", "perfect"])
    for skill in SKILLS:
        scores = [row.shown(skill) for row in rows]
        columns.append([in_words(skill), *scores, "", SCORES_ZERO[skill], "perfect"])
    return [list(line) for line in zip(*columns, strict=True)]


def table_as_text(table: list[list[str]]) -> str:
    return table_text(table[0], table[1:], name_width=_NARROWEST_NAME)


def findings(rows: Sequence[Skills]) -> Iterator[str]:
    """Yield a paragraph on each agent, one on its forfeits, and one on each absent score."""
    for row in rows:
        if sentences := [*_what_costs_most(row), *_what_it_lacks(row)]:
            yield printable(" ".join(sentences))
        if row.forfeits:
            yield printable(_forfeits(row))

    absences: dict[tuple[str, str], list[str]] = {}
    for row in rows:
        for skill, reason in row.absent.items():
            absences.setdefault((skill, reason), []).append(row.agent)
    for (skill, reason), agents in absences.items():
        whose = "" if len(agents) == len(rows) else f" for {listed(agents)}"
        yield printable(f'There is no score on "{in_words(skill)}"{whose}, because {reason}.')


def _what_costs_most(row: Skills) -> Iterator[str]:
    costs = {words: getattr(row, name) for name, words in _COSTS.items() if getattr(row, name)}
    if costs:
        worst, *others = sorted(costs, key=costs.__getitem__, reverse=True)
        rest = f", against {costs[others[0]]:.1f} on {others[0]}" if others else ""
        yield f"{row.agent} loses most on {worst}: {costs[worst]:.1f} points of optimal{rest}."
    elif row.percent_of_optimal is not None:
        yield f"{row.agent} gave nothing away."


def _what_it_lacks(row: Skills) -> Iterator[str]:
    like_zero: list[str] = []
    below_zero: list[str] = []
    for skill in SKILLS:
        score = row.estimate(skill)
        if score and score.low <= 0:
            lacking = below_zero if score.high < 0 else like_zero
            lacking.append(f'"{in_words(skill)}"')

    # The sentence on its costs has named the agent, if there is one.
    subject = f"The score of {row.agent}" if row.percent_of_optimal is None else "Its score"
    if like_zero:
        yield f"{subject} cannot be told from 0 on {listed(like_zero)}."
    if below_zero:
        yield f"{subject} is below 0 on {listed(below_zero)}."


def _forfeits(row: Skills) -> str:
    games = f"{row.forfeits:,} of its {row.games:,} games"
    cost = "" if row.forfeit_cost is None else f" That costs it {row.forfeit_cost:.1f} points."
    return f"{row.agent} forfeited {games}, by giving up or by illegal moves.{cost}"


def notes(rows: Sequence[Skills]) -> Iterator[str]:
    yield from (training_note(row) for row in rows if row.track or row.env_steps)
    yield from budget_notes(rows)
    if any(row.runs for row in rows):
        yield OF_GROUPS
    yield from footnotes(rows)


def as_text(rows: Sequence[Skills]) -> str:
    version = f"golf-solitaire-env {rows[0].version}"
    small_print = "\n".join([*map(wrapped, notes(rows)), version])
    table = table_as_text(skills_table(rows))
    return "\n\n".join([wrapped(caption(rows)), table, *map(wrapped, findings(rows)), small_print])
