"""Sentences that say what figures were measured on, and where that departs from the protocol."""

from collections.abc import Iterable
from typing import Any

from golf_agents.data import BUDGETS
from golf_agents.storage.curve_file import SAME_LENGTH
from golf_env.boards.sources import deal_ranges, start_name
from golf_env.errors import printable

_TUNING_DEALS = range(1_000_001, 2_000_001)


def training_note(judged: Any) -> str:
    """`judged` is a `Result` or `Skills`."""
    steps = f" for {judged.env_steps:,} env steps" if judged.env_steps else ""
    track = f" on the {judged.track} track" if judged.track else ", on a track that is not stated"
    seen = "with" if judged.count_cards else "without"
    return printable(f"{judged.agent} trained{steps}{track}, {seen} unseen.")


def keeps_budget(env_steps: int | None, size: str) -> bool:
    return BUDGETS[size] / SAME_LENGTH <= (env_steps or 0) <= BUDGETS[size] * SAME_LENGTH


def budget_note(name: str, env_steps: int | None, size: str) -> str:
    steps = "an unknown number of" if env_steps is None else f"{env_steps:,}"
    return printable(
        f"{name} had {steps} env steps on the {size} size, "
        f"where the protocol's budget is {BUDGETS[size]:,}."
    )


def budget_notes(judged: Iterable[Any]) -> list[str]:
    """A note for each `Result` or `Skills` that is known to have trained for another budget."""
    return [
        budget_note(each.agent, each.env_steps, each.size)
        for each in judged
        if each.env_steps is not None and not keeps_budget(each.env_steps, each.size)
    ]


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
