"""Sentences that say what figures were measured on, and where that departs from the protocol."""

from collections.abc import Iterable, Sequence
from typing import Any

from golf_agents.data import BUDGETS
from golf_agents.storage.curve_file import SAME_LENGTH
from golf_env.boards.deal_lists import deal_ranges
from golf_env.boards.sources import start_name
from golf_env.errors import printable

_TUNING_DEALS = range(1_000_001, 2_000_001)
OF_GROUPS = "A group's intervals count its runs and the deals; a single run's count only the deals."


def steps_of_runs(judged: Any) -> list[int]:
    """Return the fewest and the most env steps of a `Result` or `Skills`, if they are known.

    If its runs are about equally long, return only the most.
    """
    if judged.env_steps is None:
        return []
    fewest = min(run.env_steps for run in judged.runs or [judged])
    is_uneven = judged.env_steps > SAME_LENGTH * fewest
    return [fewest, judged.env_steps] if is_uneven else [judged.env_steps]


def _in_words(steps: Sequence[int]) -> str:
    return " to ".join(f"{each:,}" for each in steps) or "an unknown number of"


def training_note(judged: Any) -> str:
    """`judged` is a `Result` or `Skills`."""
    steps = f" for {_in_words(steps_of_runs(judged))} env steps" if judged.env_steps else ""
    track = f" on the {judged.track} track" if judged.track else ", on a track that is not stated"
    seen = "with" if judged.count_cards else "without"
    return printable(f"{judged.agent} trained{steps}{track}, {seen} unseen.")


def listed(words: Sequence[str]) -> str:
    """Such as "a, b and c"."""
    *others, last = words
    return f"{', '.join(others)} and {last}" if others else last


def help_note(names: Iterable[str]) -> list[str]:
    """Return one note for all the agents whose illegal moves were replaced, if there are any."""
    distinct = list(dict.fromkeys(names))
    if not distinct:
        return []
    note = (
        f'{listed(distinct)} had the help of illegal="first": the env made the first legal move '
        "in place of each illegal move. Such a learner starts from greedy's play."
    )
    return [printable(note)]


def helped(judged: Iterable[Any]) -> list[str]:
    """`judged` holds anything with `replaced_moves`."""
    return [each.agent for each in judged if each.replaced_moves]


def budget_note(name: str, steps: Sequence[int], size: str) -> str | None:
    """Return a note, unless the steps are known and are all the protocol's budget."""
    budget = BUDGETS[size]
    if steps and all(budget / SAME_LENGTH <= each <= budget * SAME_LENGTH for each in steps):
        return None
    return printable(
        f"{name} had {_in_words(steps)} env steps on the {size} size, "
        f"where the protocol's budget is {budget:,}."
    )


def budget_notes(judged: Iterable[Any], if_unknown: bool = False) -> list[str]:
    """Return a note for each `Result` or `Skills` that did not train for the protocol's budget."""
    known = (each for each in judged if if_unknown or each.env_steps is not None)
    notes = (budget_note(each.agent, steps_of_runs(each), each.size) for each in known)
    return [note for note in notes if note]


def other_deals(deal_range: str | None, protocols: range) -> str | None:
    """Name the deals, unless they are the protocol's. `deal_range` is None for a list of deals."""
    usual = start_name(protocols)
    if deal_range == usual:
        return None
    own = "a list of deals"
    if deal_range:
        is_tuning = deal_ranges(deal_range)[0].start in _TUNING_DEALS
        own = f"the tuning deals {deal_range}" if is_tuning else f"deals {deal_range}"
    return f"{own}, and not on the protocol's deals {usual}"
