"""What passes between the two steps of judging: the games' `Setup`, and what an agent `Played`."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from golf_agents.evaluation.games import Games
from golf_agents.players.origin import Origin
from golf_env.boards.sources import deals_apart, start_name
from golf_env.errors import InputError, check_whole
from golf_env.rules import MAX_ILLEGAL_STREAK
from golf_env.settings import Settings
from golf_env.variant import Variant, contrasted

# What an agent's skills are scored from, for one layout. All but the optimum are sums over the
# layout's games.
_SUMS = ("card_loss", "card_stake", "stop_loss", "stop_stake", "twin_score", "twin_weight")
SKILL_SUMS = np.dtype([(name, "<f4") for name in ("optimum", *_SUMS, "forfeit_loss", "forfeits")])


@dataclass(frozen=True)
class Setup:
    """What is the same for all the agents that are judged together."""

    settings: Settings
    games: Games
    seed: int = 0
    # A curve judges models in mid-training, so it does not warn that training is unfinished.
    mid_training: bool = False
    asks_once: bool = False  # whether each game stops after one move
    with_luck: bool = False
    with_moves: bool = False
    with_skills: bool = False
    has_default_deals: bool = False
    has_default_game: bool = False  # whether neither the caller nor an agent chose the game

    def __post_init__(self) -> None:
        object.__setattr__(self, "seed", check_whole("seed", self.seed, 0))

    def check_defaults(self, name: str, origin: Origin) -> None:
        """Refuse a default that would need a warning: another game, or the deals trained on."""
        deals = self.games.deals
        variant = self.settings.variant
        if self.has_default_game and origin.variants and variant not in origin.variants:
            own, usual = contrasted(origin.variants, variant)
            raise InputError(
                f"{name} plays through an agent for {own}, and would be judged under {usual}; "
                "give env=, or state the size and the rules"
            )
        if not self.has_default_deals:
            return
        if shared := origin.count_trained_on(deals, variant):
            other = start_name(deals_apart(origin.starts, len(deals), variant.shape))
            raise InputError(
                f"{name} trained on {shared:,} of the default deals, which would flatter it; "
                f'give --deals {other} (deals="{other}")'
            )


def is_default_game(game: Mapping[str, Any], variant: Variant) -> bool:
    """`game` has the keywords that the caller stated, and `variant` is what was settled on."""
    return variant == Variant() and not game.keys() & variant.as_keywords().keys()


@dataclass(frozen=True, eq=False)
class Played:
    """One agent's games, just played or stored in a finished curve."""

    name: str
    origin: Origin
    outcomes: np.ndarray  # an OUTCOME for each game
    seconds: float  # of CPU time
    counts: Counter[str]  # of its forfeits, and of a language model's replies
    count_cards: bool
    illegal: str = "penalize"  # what its illegal moves did
    prompt_version: int | None = None  # for a language model
    is_part: bool = False  # whether these are only some of the games that `counts` covers
    remarks: tuple[str, ...] = ()  # the warnings that came with a finished curve
    luck: np.ndarray | None = None
    skill_sums: np.ndarray | None = None  # the SKILL_SUMS of each layout
    actions: list[np.ndarray] = field(default_factory=list)  # int8 (moves, games) for each task
    # There is a reply for each game, if the agent was asked once in each.
    replies: list[str | None] = field(default_factory=list)

    @property
    def illegal_moves(self) -> int:
        return int(self.outcomes["illegal_moves"].sum())

    @property
    def _own_illegal_moves(self) -> int:
        """The illegal moves that reached the env, which a language model's replies do not."""
        return max(self.illegal_moves - self.counts["illegal"], 0)

    @property
    def replaced_moves(self) -> int:
        return self._own_illegal_moves if self.illegal == "first" else 0

    def warnings(self, setup: Setup) -> tuple[str, ...]:
        """Each warning reads on from the agent's name."""
        variant = setup.settings.variant
        known = self.remarks + self.origin.warnings(variant, setup.games.deals, setup.mid_training)
        faults = ", and ".join(self._faults())
        if self.outcomes["illegal_moves"].max(initial=0) >= MAX_ILLEGAL_STREAK:
            faults += '; if it has no mask, train and judge it with illegal="first"'
        return (*known, faults) if faults else known

    def _faults(self) -> list[str]:
        counts = self.counts
        of_replies = []
        if counts["unreadable"] or counts["illegal"]:
            of_replies.append(
                f"gave {counts['unreadable']:,} unreadable and {counts['illegal']:,} illegal "
                f"replies in {counts['replies']:,}"
            )
        of_moves = []
        if self._own_illegal_moves and self.illegal != "first":
            of_moves.append(f"made {self._own_illegal_moves:,} illegal moves")
        of_games = []
        if counts["forfeits"]:
            of_games.append(f"forfeited {counts['forfeits']:,} of its games")

        if self.is_part and (of_replies or of_games):
            whole = ", and ".join(of_replies + of_games)
            return [*of_moves, f"{whole} on all the deals of its curve, which are more than these"]
        return of_replies + of_moves + of_games


def counted_figures(runs: Sequence[Played]) -> dict[str, Any]:
    """Sum the runs' replaced moves, replies and forfeits."""
    are_whole = not any(run.is_part for run in runs)
    counts = sum((run.counts for run in runs), Counter[str]())
    version = next((run.prompt_version for run in runs if run.prompt_version), None)
    reports_replies = version and are_whole
    reports_forfeits = (version or counts["forfeits"]) and are_whole
    return {
        "replaced_moves": sum(run.replaced_moves for run in runs),
        "prompt_version": version,
        "replies": counts["replies"] if reports_replies else None,
        "unreadable_replies": counts["unreadable"] if reports_replies else None,
        "forfeits": counts["forfeits"] if reports_forfeits else None,
    }
