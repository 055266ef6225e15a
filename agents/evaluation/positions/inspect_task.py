"""The test sets as a task for Inspect, which loads this module by its entry point: `golf_agents/golf`."""

import inspect

from inspect_ai import Task, task
from inspect_ai.dataset import Sample
from inspect_ai.scorer import Score, Scorer, Target, mean, scorer, stderr
from inspect_ai.solver import TaskState, generate
from inspect_ai.util import registry_info

import golf_env
from golf_agents.evaluation.positions import suite
from golf_agents.evaluation.positions.rewards import grade
from golf_agents.players.text.answers import UNREADABLE
from golf_env.drawing.prompt import PROMPT_VERSION, move_name
from golf_env.errors import check_whole

_FIGURES = ("accuracy", "given_away", "unreadable", "illegal")
_CUT_OFF = ("max_tokens", "model_length", "content_filter")


@scorer(metrics={figure: [mean(), stderr(cluster="layout")] for figure in _FIGURES})
def answer_key() -> Scorer:
    async def score(state: TaskState, target: Target) -> Score:
        is_whole = state.output.choices and state.output.stop_reason not in _CUT_OFF
        move = grade(state.output.completion if is_whole else "", state.metadata["action_values"])
        is_read = move.action != UNREADABLE
        figures = {
            "accuracy": float(move.is_legal and not move.given_away),
            "given_away": move.given_away,
            "unreadable": float(not is_read),
            "illegal": float(is_read and not move.is_legal),
        }
        return Score(value=figures, answer=move_name(move.action) if is_read else None)

    return score


@task
def golf(size: str = "small", positions: int | None = None) -> Task:
    """Ask for one move in each of a test set's first so many positions; by default, in all."""
    chosen = suite.positions(size)
    if positions is not None:
        chosen = chosen[: check_whole("positions", positions, 1, len(chosen))]
    samples = []
    for number, record in enumerate(chosen.to_records(), 1):
        best = max(value for value in record["action_values"] if value is not None)
        target = [move_name(action) for action, value in enumerate(record["action_values"]) if value == best]
        samples.append(Sample(record.pop("prompt"), target=target, id=number, metadata=record))
    about = {
        "source": chosen.source,
        "positions_checksum": chosen.checksum,
        "prompt_version": PROMPT_VERSION,
        "golf_version": golf_env.__version__,
    }
    return Task(samples, solver=generate(), scorer=answer_key(), version=PROMPT_VERSION, metadata=about)


# In an editable install, Inspect adds the package's name only if the distribution has the same one.
if registry_info(golf).name == "golf":
    task(name="golf_agents/golf")(inspect.unwrap(golf))
