"""The test sets as a task for Inspect.

Inspect loads this module by its entry point: `golf_agents/golf`.
"""

import inspect

from inspect_ai import Task, task
from inspect_ai.dataset import Sample
from inspect_ai.log import transcript
from inspect_ai.scorer import Score, Scorer, Target, mean, scorer, stderr
from inspect_ai.solver import TaskState, generate
from inspect_ai.util import registry_info

import golf_env
from golf_agents.evaluation.positions import suite
from golf_agents.evaluation.positions.rewards import grade
from golf_agents.players.text.answers import UNREADABLE, read_move_leniently
from golf_env.drawing.prompt import PROMPT_VERSION, move_name
from golf_env.errors import check_whole

_FIGURES = (
    "accuracy",
    "given_away",
    "unreadable",
    "illegal",
    "lenient_accuracy",
    "greedy_accuracy",
)
_STOPPED = {"max_tokens": "cut_off", "model_length": "cut_off", "content_filter": "refusal"}
_METRICS = {figure: [mean(), stderr(cluster="layout")] for figure in _FIGURES}


def answer_key() -> Scorer:
    async def score(state: TaskState, target: Target) -> Score:
        stopped = _why_stopped(state)
        reply = "" if stopped else state.output.completion
        values = state.metadata["action_values"]
        move = grade(reply, values)
        best = _best_actions(values)
        first_legal = [value is None for value in values].index(False)
        is_read = move.action != UNREADABLE

        figures = {
            "accuracy": float(move.action in best),
            "given_away": move.given_away,
            "unreadable": float(not is_read),
            "illegal": float(is_read and not move.is_legal),
            "lenient_accuracy": float(read_move_leniently(reply) in best),
            "greedy_accuracy": float(first_legal in best),
        }
        if is_read:
            return Score(value=figures, answer=move_name(move.action))
        reason = stopped or ("invalid_response_format" if reply.strip() else "no_response")
        return Score(value=figures, reason=reason)

    return score


def _why_stopped(state: TaskState) -> str | None:
    """A sample that passes a limit on its tokens, time or cost is left with no output."""
    if state.output.choices:
        return _STOPPED.get(state.output.stop_reason)
    has_passed_limit = any(event.event == "sample_limit" for event in transcript().events)
    return "cut_off" if has_passed_limit else None


def _best_actions(values: list[float | None]) -> list[int]:
    best = max(value for value in values if value is not None)
    return [action for action, value in enumerate(values) if value == best]


@task
def golf(size: str = "small", positions: int | None = None) -> Task:
    """Ask for one move in each of a test set's first so many positions; by default, in all."""
    chosen = suite.positions(size)
    if positions is not None:
        chosen = chosen[: check_whole("positions", positions, 1, len(chosen))]
    samples = []
    for number, record in enumerate(chosen.to_records(), 1):
        target = list(map(move_name, _best_actions(record["action_values"])))
        samples.append(Sample(record.pop("prompt"), target=target, id=number, metadata=record))
    about = {
        "source": chosen.source,
        "positions_checksum": chosen.checksum,
        "prompt_version": PROMPT_VERSION,
        "golf_version": golf_env.__version__,
    }
    return Task(
        samples, solver=generate(), scorer=answer_key(), version=PROMPT_VERSION, metadata=about
    )


# Inspect puts the package's name before a task's, but not in an editable install of this package.
if registry_info(golf).name == "golf":
    golf = task(name="golf_agents/golf")(inspect.unwrap(golf))
# A log names its scorer without the package, and `inspect score` looks up that bare name. In any
# install, Inspect leaves a function's name as it is given if the function has no module.
answer_key.__module__ = ""
scorer(_METRICS, name="golf_agents/answer_key")(answer_key)
answer_key = scorer(_METRICS)(answer_key)
