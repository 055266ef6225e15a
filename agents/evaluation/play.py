"""The first step of judging: agents play their games, in tasks, and each leaves a `Played`."""

import sys
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from functools import lru_cache, partial
from itertools import groupby
from typing import Any

import numpy as np
from threadpoolctl import ThreadpoolController

from golf_agents.evaluation.estimates.luck import LUCK, luck_of
from golf_agents.evaluation.games import Games
from golf_agents.evaluation.played import Played, Setup
from golf_agents.jobs.schedule import Item, OnStage, do_job
from golf_agents.jobs.workers import PROCESS_BYTES, Workers
from golf_agents.players.loading.recipe import GAMES_PER_TASK, Recipe
from golf_agents.players.origin import announce, origin_in_play, sha256
from golf_agents.players.playing import OUTCOME, play_games, play_one_move, warm_up
from golf_agents.solvers.hidden.run import memory_bound
from golf_agents.storage.results_file import ResultsFile, as_array, digest
from golf_agents.tally import Tally
from golf_env.boards.board import Board
from golf_env.drawing.prompt import PROMPT_VERSION
from golf_env.errors import InputError, printable
from golf_env.settings import Settings

_CHOICES_A_CARD = 0.8  # moves with a choice in a game of `greedy`, for each card in the columns


@lru_cache(maxsize=1)
def _thread_pools(modules_imported: int) -> ThreadpoolController:
    """Find the thread pools again only after an import, since nothing else can bring a new pool.

    Finding them takes longer than a task of a quick agent.
    """
    return ThreadpoolController()


def _play_task(recipe: Recipe, setup: Setup, part: slice, threads: int | None) -> dict[str, Any]:
    """Play that part of the setup's games. Return what a results file can hold."""
    settings = setup.settings
    rows = setup.games.rows()[part]
    agent = recipe.agent(setup.seed)
    tally = Tally(settings.variant, setup.asks_once, recipe.transcripts)
    warm_up(agent)

    with _thread_pools(len(sys.modules)).limit(limits=threads):
        began = time.process_time()
        how = play_one_move if setup.asks_once else play_games
        outcomes, actions = how(agent, recipe.name, rows, settings, tally)
        seconds = time.process_time() - began
        result = {"outcomes": outcomes, "seconds": seconds, "counts": tally.counts}
        if setup.with_luck:
            result["luck"] = luck_of(rows, actions, settings.variant)

    result["moves"] = sha256(actions.tobytes())[:16]
    if setup.with_moves:
        result["actions"] = actions
        result["replies"] = tally.replies
    # Only people's own code plays through other agents, and its results are never stored.
    inner = [each for each in tally.loaded_players.values() if each is not agent]
    if inner:
        result["inner_origins"] = [origin_in_play(each, settings.variant) for each in inner]
    return result


def _spans(recipe: Recipe, games: Games) -> list[range]:
    """A seeded agent's games depend on where its tasks begin, so those places can never change."""
    step = recipe.games_per_task
    spans: list[range] = []
    for first in range(0, len(games), GAMES_PER_TASK):
        block = range(len(games))[first : first + GAMES_PER_TASK]
        spans += [block[start:][:step] for start in range(0, len(block), step)]
    return spans


def _deals_of(span: range, games: Games) -> Games:
    return games.part(slice(span.start // games.per_deal, span[-1] // games.per_deal + 1))


def _task(recipe: Recipe, setup: Setup, span: range) -> Callable[[], dict[str, Any]]:
    """A task has the agent's seed for this span, and only the deals that the span needs."""
    seed = setup.seed
    if recipe.is_seeded and span.start:
        seed = int(digest([seed, span.start])[:7], 16)
    settings = replace(setup.settings, illegal=recipe.illegal)
    own_setup = replace(setup, settings=settings, games=_deals_of(span, setup.games), seed=seed)
    skipped = span.start % setup.games.per_deal
    threads = 1 if recipe.origin.model is None else None
    return partial(_play_task, recipe, own_setup, slice(skipped, skipped + len(span)), threads)


def _item(recipe: Recipe, setup: Setup, span: range) -> Item:
    games = _deals_of(span, setup.games)
    player = recipe.identity or recipe.name
    key = f"{player}, games {span.start + 1}-{span.stop}, deals {games.digest()}"
    if setup.with_luck:
        key += ", with luck"
    if recipe.illegal == "first":
        key += ", illegal moves replaced"

    memory = PROCESS_BYTES
    if cap := recipe.solver_bytes:
        memory += int(min(cap, memory_bound(games.starts()).max()))
    return Item(key, _task(recipe, setup, span), memory, is_kept=recipe.identity is not None)


def _stream_of(recipe: Recipe) -> str:
    """Name the stream of tasks that an agent plays in.

    Most agents share one stream, which keeps all the cores busy.
    """
    return recipe.token if recipe.plays_alone else "shared"


def play(
    recipes: Sequence[Recipe],
    setup: Setup,
    workers: Workers | None = None,
    file: ResultsFile | None = None,
    progress: OnStage = lambda share, note: None,
) -> list[Played]:
    """Return what each agent did in the setup's games.

    With no workers, the tasks run one by one.
    """
    for recipe in recipes:
        check_player(recipe, setup)
        _say_what_a_model_costs(recipe, setup)

    played: list[Played] = []
    for _, group in groupby(recipes, _stream_of):
        spans = [(recipe, _spans(recipe, setup.games)) for recipe in group]
        with _results(spans, setup, workers, file) as results:
            for recipe, own in spans:
                parts = []
                for span in own:
                    parts.append(next(results))
                    recipe = _with_inner_origins(recipe, setup, parts[-1])
                    agents_done = len(played) + span.stop / len(setup.games)
                    progress(agents_done / len(recipes), recipe.name)
                played.append(_joined(recipe, setup, parts))
    return played


def _with_inner_origins(recipe: Recipe, setup: Setup, part: dict[str, Any]) -> Recipe:
    """Only play can show which loaded agents an agent asks for its moves."""
    for inner in part.get("inner_origins", ()):
        origin = recipe.origin.playing_through(inner, setup.settings.variant)
        if origin != recipe.origin:
            setup.check_defaults(recipe.name, origin)
            recipe = replace(recipe, origin=origin)
    return recipe


@contextmanager
def _results(
    spans: list[tuple[Recipe, list[range]]],
    setup: Setup,
    workers: Workers | None,
    file: ResultsFile | None,
) -> Iterator[Iterator[dict[str, Any]]]:
    """Run the tasks where they belong. A factory's tasks get processes that serve no other agent.

    A language model's tasks get no workers, since one process has its weights or its client, and
    its transcript.
    """
    first_recipe, _ = spans[0]
    process = first_recipe.process
    pairs = [(recipe, span) for recipe, own in spans for span in own]
    items = (_item(recipe, setup, span) for recipe, span in pairs)
    if first_recipe.origin.model is not None:
        workers = None

    if process:
        with (
            closing(process),
            closing(workers.fresh(process) if workers else process) as own_workers,
        ):
            yield do_job(items, own_workers)
            own_workers.let_end()
    elif workers and (file or not workers.is_this_process):
        yield do_job(items, workers, file)
    else:
        yield (_task(recipe, setup, span)() for recipe, span in pairs)


def _joined(recipe: Recipe, setup: Setup, parts: list[dict[str, Any]]) -> Played:
    origin = recipe.origin
    counts = sum((Counter(part["counts"]) for part in parts), Counter[str]())
    if not origin.is_whole:
        # Nobody can see all that is inside other people's agents, so the checksum has their moves.
        seen = " ".join([origin.checksum or "", *(part["moves"] for part in parts)])
        origin = replace(origin, checksum=sha256(seen.encode()))

    luck = None
    if setup.with_luck:
        luck = np.concatenate([as_array(part["luck"], LUCK) for part in parts])
    # An agent may hide a language model from `origin_of`.
    is_language_model = origin.model is not None or counts["replies"]
    return Played(
        recipe.name,
        origin,
        np.concatenate([as_array(part["outcomes"], OUTCOME) for part in parts]),
        sum(part["seconds"] for part in parts),
        counts,
        setup.settings.count_cards and not recipe.is_blind,
        illegal=recipe.illegal,
        prompt_version=PROMPT_VERSION if is_language_model else None,
        luck=luck,
        actions=[part["actions"] for part in parts] if setup.with_moves else [],
        replies=[reply for part in parts for reply in part.get("replies", ())],
    )


def check_player(recipe: Recipe, setup: Setup) -> None:
    if recipe.needs_unseen and not setup.settings.count_cards:
        raise InputError(
            f"{recipe.name} needs 'unseen', "
            "which this env or count_cards=False (--no-count-cards) omits"
        )
    setup.check_defaults(recipe.name, recipe.origin)
    if recipe.follows_games and setup.asks_once:
        raise InputError(
            f"{recipe.name} follows whole games, since its act takes `games`, "
            "and these positions come with no history; judge it with benchmark or review"
        )


def _say_what_a_model_costs(recipe: Recipe, setup: Setup) -> None:
    if recipe.origin.model is not None:
        if setup.asks_once:
            calls = len(setup.games)
        else:
            calls = round(_CHOICES_A_CARD * setup.games.cards().sum())
        replies = "one reply" if calls == 1 else f"about {calls:,} replies"
        notice = f"{recipe.name} will be asked for {replies}, less any that are kept."
        print(printable(notice), file=sys.stderr)


def play_one_game(recipe: Recipe, deal: int | Board, settings: Settings, seed: int) -> list[int]:
    """Return the agent's actions on a deal as it lies."""
    setup = Setup(settings, Games([deal], 0, settings.variant.shape), seed, with_moves=True)
    (played,) = play([recipe], setup)
    announce(recipe.name, played.warnings(setup))
    return played.actions[0][:, 0].tolist()
