"""`text_reward`: grade replies by the exact values of their positions."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from golf_agents.evaluation.positions.scores import move_losses
from golf_agents.players.text.answers import opened_thought, read_move
from golf_env.cards import ACTIONS
from golf_env.errors import InputError, check_array

NO_MOVE_REWARD = -1.1  # a legal move can give away at most 1
_THOUGHTS = ("thinking", "reasoning", "reasoning_text")  # the types of those parts of a message


class Grade(NamedTuple):
    action: int  # or UNREADABLE
    is_legal: bool
    given_away: float  # the position's whole value, unless the move is legal


def text_reward(
    prompts: Any = None,
    completions: Sequence[Any] = (),
    action_values: Any = None,
    cut_off: Any = None,
    **ignored: Any,
) -> list[float]:
    """Return minus the win chance that each completion's move gives away.

    It takes its arguments as TRL's `GRPOTrainer` gives them. A best move gets 0, and a reply that
    is illegal or unreadable gets -1.1, below every legal move. A completion is text, or a list of
    chat messages. `action_values` is that column of `to_records()`.

    `cut_off` may say of each completion whether it reached the limit on its length. Such a reply is
    unreadable, and so is a reply that never ends a thinking block that its prompt has opened.

        values = [record["action_values"]]
        golf_agents.text_reward(completions=["Answer: draw"], action_values=values)
    """
    if action_values is None:
        raise InputError(
            "text_reward needs action_values: keep that column of to_records() in the dataset"
        )
    if isinstance(completions, str):
        raise InputError("completions must be a list, with one for each row of action_values")
    if cut_off is None:
        cut_off = [False] * len(completions)
    if prompts is None or not len(prompts):
        prompts = [""] * len(completions)
    columns = {"prompts": prompts, "action_values": action_values, "cut_off": cut_off}
    for name, given in columns.items():
        if len(completions) != len(given):
            raise InputError(f"{len(completions):,} completions came with {len(given):,} {name}")

    replies = map(_reply, prompts, completions, cut_off)
    grades = map(grade, replies, action_values)
    return [0 - each.given_away if each.is_legal else NO_MOVE_REWARD for each in grades]


def grade(reply: str, action_values: Any) -> Grade:
    action = read_move(reply)
    losses, is_legal = move_losses(_checked_values(action_values)[None], np.array([action]))
    return Grade(action, bool(is_legal[0]), float(losses[0]))


def _checked_values(given: Any) -> np.ndarray:
    wanted = (
        f"a position's action_values must be {ACTIONS} win chances, "
        "with None or NaN for illegal actions"
    )
    try:
        values = check_array("action_values", given, float)
    except InputError as error:
        raise InputError(f"{wanted}: {error.__cause__}") from None
    if values.shape != (ACTIONS,) or np.isnan(values).all() or ((values < 0) | (values > 1)).any():
        raise InputError(f"{wanted}, not {np.array2string(values, threshold=ACTIONS)}")
    return values


def _reply(prompt: Any, completion: Any, is_cut_off: Any) -> str:
    """A chat's template is out of sight, but the chat itself may have begun the reply."""
    text = _text_of(completion)
    if is_cut_off:
        return ""
    is_readable = isinstance(prompt, str) or _is_chat(prompt)
    return opened_thought(_text_of(prompt)) + text if is_readable else text


def _text_of(completion: Any) -> str:
    """A chat's answer is in its last message from the assistant.

    The content of that message may be a list of parts.
    """
    if isinstance(completion, str):
        return completion
    if not _is_chat(completion):
        raise InputError(
            f"a completion must be text or a list of messages, not {type(completion).__name__}"
        )

    own = [message for message in completion if message.get("role", "assistant") == "assistant"]
    if not own:
        return ""
    content = own[-1].get("content") or ""
    if isinstance(content, str):
        return content
    spoken = [part for part in content if part.get("type") not in _THOUGHTS]
    return "\n".join(part.get("text") or "" for part in spoken)


def _is_chat(completion: Any) -> bool:
    if not isinstance(completion, Sequence):
        return False
    return all(isinstance(message, Mapping) for message in completion)
