"""Review many games: the agents play them all, and one sweep of each layout values its moves."""

from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import Any

from golf_agents.evaluation.games import Games, checked_deals
from golf_agents.evaluation.play import play
from golf_agents.evaluation.played import Played, Setup, counted_figures, is_default_game
from golf_agents.evaluation.review.kept_scores import score_blocks
from golf_agents.evaluation.review.result import Review
from golf_agents.evaluation.values.blocks import blocks_of
from golf_agents.evaluation.values.moves import ScoredMoves
from golf_agents.jobs.schedule import OnStage
from golf_agents.jobs.workers import Workers
from golf_agents.players.loading.names import resolve, settle
from golf_agents.players.origin import announce
from golf_agents.players.playing import OVER
from golf_agents.solvers.hidden.solve import OBJECTIVES
from golf_agents.storage.results_file import CachedResults, ResultsFile, digest
from golf_env.errors import InputError, check_choice, check_whole
from golf_env.settings import Settings
from golf_env.system.memory import check_memory

_MAX_GAMES = 200_000  # of all agents together
_USUAL_MOVES = 45  # in a game
_BYTES_A_MOVE = 320  # at the peak
_MAX_SHUFFLES = 10_000
_DEFAULT_DEALS = range(1, 21)


class ReviewJob:
    """Making a `ReviewJob` refuses whatever can be refused before any game is played."""

    def __init__(
        self,
        named: list[tuple[str, Any]],
        deals: Iterable[Any] | None,
        shuffles: int,
        objective: str,
        game: dict[str, Any],
        seed: int,
    ) -> None:
        check_choice("objective", objective, OBJECTIVES)
        shuffles = check_whole("shuffles", shuffles, 1, _MAX_SHUFFLES)
        if not named:
            raise InputError("there are no agents to review")

        def check_count(layouts: int) -> None:
            games = len(named) * layouts * shuffles
            if games > _MAX_GAMES:
                raise InputError(
                    f"that is {games:,} games, and a review can hold at most {_MAX_GAMES:,}"
                )
            check_memory(games * _USUAL_MOVES * _BYTES_A_MOVE, "this review")

        make = partial(resolve, seed=check_whole("seed", seed, 0))
        variant, recipes = settle([given for _, given in named], game, make)
        asked = _DEFAULT_DEALS if deals is None else deals
        checked = checked_deals(asked, variant.shape, check_count)

        names = [name for name, _ in named]
        self.recipes = [recipe.named(name) for recipe, name in zip(recipes, names, strict=True)]
        self.variant = variant
        self.games = Games(checked, shuffles, variant.shape)
        self.objective = objective
        settings = Settings(variant, count_cards=game.get("count_cards", True))
        self.setup = Setup(
            settings,
            self.games,
            seed,
            with_moves=True,
            has_default_deals=deals is None,
            has_default_game=is_default_game(game, variant),
        )

    def results_file(self, path: Path | None) -> ResultsFile:
        """With no path, the file is in the cache.

        Each result's key has the layout, its shuffles and the moves.
        """
        job = {"review": self.objective} | self.variant.as_stored()
        name = f"review-{digest([job, self.games.digest(), self.games.shuffles])}.jsonl"
        return ResultsFile(path, job) if path else CachedResults(name, job)

    def run(
        self,
        workers: Workers,
        file: ResultsFile | None = None,
        progress: OnStage = lambda share, note: None,
    ) -> list[Review]:
        players = play(self.recipes, self.setup, workers, progress=progress)
        # Illegal moves can make far more than the usual number.
        moves = sum(int((record != OVER).sum()) for player in players for record in player.actions)
        check_memory(moves * _BYTES_A_MOVE, f"a review of these {moves:,} moves")

        blocks = list(blocks_of(players, self.games, self.variant, self.objective))
        by_block = score_blocks(blocks, workers, file, lambda share: progress(share, "solving"))
        by_player = zip(*by_block, strict=True)
        reviews = [
            self._review(player, ScoredMoves.joined(self.games, parts))
            for player, parts in zip(players, by_player, strict=True)
        ]
        for review in reviews:
            announce(review.agent, review.warnings)
        return reviews

    def _review(self, player: Played, scored: ScoredMoves) -> Review:
        return Review(
            agent=player.name,
            **self.variant.as_keywords(),
            count_cards=player.count_cards,
            objective=self.objective,
            seed=self.setup.seed,
            deals=self.games.deals,
            shuffles=self.games.shuffles,
            seconds_per_game=player.seconds / len(self.games),
            checksum=player.origin.checksum,
            warnings=player.warnings(self.setup),
            illegal_moves=player.illegal_moves,
            **counted_figures([player]),
            _scored=scored,
            _played=player,
            _setup=self.setup,
        )
