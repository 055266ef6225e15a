"""What an agent is, and the base class that checks its input and lets it think in batches."""

import contextlib
import inspect
import traceback
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Any, Protocol, runtime_checkable

import numpy as np

from golf_agents.tally import current_tally
from golf_env.boards.board import Board
from golf_env.cards import ACTIONS
from golf_env.errors import InputError, MissingExtraError, check_array
from golf_env.masks import check_mask, checked_mask
from golf_env.observations import Observations
from golf_env.variant import Variant

FORFEIT = -1  # in place of an action, it gives up the game


@runtime_checkable
class Agent(Protocol):
    """Anything with `act` is an agent; there is no need to inherit from this.

    golf_agents.benchmark(Leftmost())
    """

    def act(self, obs: Mapping[str, Any], mask: Any) -> Any:
        """Return an int for one observation and its mask, or an array for a batch of them.

        The array may be of any library, and on any device.

        An `act` that has a parameter `games` is also given an id for each row, which lasts for one
        game. In a benchmark or a review, -1 in place of an action forfeits that game. If the agent
        has the attribute `fixed_batch = True`, each game keeps its row until all the games of its
        batch are over.

            class Leftmost:
                def act(self, obs, mask):
                    return mask.argmax(axis=-1)
        """


@contextlib.contextmanager
def foreign_code(name: str, circumstances: Callable[[], str] = str) -> Iterator[None]:
    """Turn the failure of code that may be anyone's, `sys.exit` too, into one line."""
    try:
        yield
    except (InputError, MissingExtraError):
        raise
    except (Exception, SystemExit) as error:
        place = traceback.extract_tb(error.__traceback__)[-1]
        is_frozen = place.filename.startswith("<frozen")
        where = "" if is_frozen else f" at {place.filename}, line {place.lineno}"
        raise InputError(f"{name} raised {error!r}{where}{circumstances()}") from error


def _what_act_was_given(observations: dict[str, Any], mask: np.ndarray) -> str:
    shapes = ", ".join(f"{key} {np.shape(part)}" for key, part in observations.items())
    return (
        f"; act was given a batch, as with count_cards={'unseen' in observations}: "
        f"{shapes} and mask {mask.shape}"
    )


def takes_game_ids(agent: Agent) -> bool:
    try:
        return "games" in inspect.signature(agent.act).parameters
    except (ValueError, TypeError):  # an `act` written in C may have no signature
        return False


def checked_actions(
    agent: Agent, name: str, observations: dict[str, Any], mask: np.ndarray, used: Any, **games: Any
) -> np.ndarray:
    """Ask about a batch, and return the actions of the rows that `used` picks."""
    with foreign_code(name, partial(_what_act_was_given, observations, mask)):
        actions = check_array(f"the actions of {name}", agent.act(observations, mask, **games))
    if actions.size != len(mask) or actions.dtype.kind not in "iu":
        raise InputError(
            f"{name} must answer a mask of shape {mask.shape} with whole numbers "
            f"of shape {mask.shape[:1]}, not {actions.dtype} of shape {actions.shape}"
        )

    actions = actions.ravel()[used]
    wrong = actions[(actions < FORFEIT) | (actions >= ACTIONS)]
    if wrong.size:
        raise InputError(
            f"{name} answered {wrong[0]}, which is neither an action from 0 to 7 nor -1, to forfeit"
        )
    return actions


class BatchAgent:
    """An agent whose `choose` sees only checked batches."""

    needs_unseen = False
    is_blind = False  # whether it is a network that has no input for `unseen`
    repeats_itself = False  # whether the same observation always gets the same action
    solver_bytes: float = 0  # the most that it lets the exact solver take
    variant: Variant | None = None  # the game that it thinks it is playing, if that matters to it
    games_of_its_envs: frozenset[Variant] = frozenset()  # for a live model
    golf_origin: Any = None  # see `players.origin`
    _is_ready = False

    def act(self, obs: Mapping[str, Any], mask: Any) -> Any:
        tally = current_tally.get()
        if tally and self.golf_origin:
            tally.loaded_players[id(self)] = self
        mask = checked_mask(mask)
        observations = Observations.checked(obs, mask.shape[:-1], self.needs_unseen)
        if self.variant:
            check_mask(observations, mask, self.variant, "the agent was loaded for ")
        self.get_ready()
        actions = self.choose(observations, mask.reshape(-1, ACTIONS))
        return int(actions[0]) if mask.ndim == 1 else actions

    def under(self, variant: Variant) -> "BatchAgent":
        """Return the same agent, made for another game."""
        return self

    def get_ready(self) -> None:
        """Warm up once, so that no later move waits for the compiler."""
        if not self._is_ready:
            self.warm_up()
            self._is_ready = True

    def warm_up(self) -> None:
        """Compile whatever `choose` could need."""

    def choose(self, observations: Observations, mask: np.ndarray) -> np.ndarray:
        """Return int64 (n,) actions for the observations and their bool (n, 8) masks."""
        raise NotImplementedError


def best_legal(scores: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """The legal action with the highest score, leftmost on ties."""
    return np.where(mask, scores, -np.inf).argmax(axis=-1)


def trial_position() -> tuple[Observations, np.ndarray]:
    """Return a batch of one small position with a choice, and its mask.

    A 4 or a 6 can be played on the 5, or a 9 or a 7 can be drawn.
    """
    board = Board(((3, 4), (6,), (8,), (), (), (), ()), 5, (9, 7))
    return board.observe().at(None), np.array([[1, 1, 0, 0, 0, 0, 0, 1]], bool)
