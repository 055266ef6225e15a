"""The public calls that judge agents: `benchmark`, `review` and `skills`."""

import os
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from golf_agents.evaluation.benchmark.entries import enter, place_of_baseline
from golf_agents.evaluation.benchmark.job import (
    check_benchmark,
    plan_games,
    results_file,
    run_benchmark,
)
from golf_agents.evaluation.estimates.optimum import find_optimum
from golf_agents.evaluation.games import DEFAULT_SHUFFLES
from golf_agents.evaluation.played import Setup, is_default_game
from golf_agents.evaluation.results import Results, SkillRows
from golf_agents.evaluation.review.job import ReviewJob
from golf_agents.evaluation.review.result import Reviews
from golf_agents.evaluation.skills.job import (
    check_skills,
    enter_with_references,
    plan_skills,
    run_skills,
)
from golf_agents.jobs.progress import LIBRARY_DELAY, progress_bar
from golf_agents.jobs.schedule import open_workers
from golf_agents.players.loading.meanings import BASELINES, BUILT_IN, FAST_AGENTS, built_in
from golf_agents.players.loading.names import name_of, named_agents, stated_game
from golf_env.errors import InputError, check_whole
from golf_env.settings import Settings


def benchmark(
    agents: Any = None,
    *,
    env: Any = None,
    rules: str | None = None,
    forced_play: bool | None = None,
    size: str | None = None,
    count_cards: bool | None = None,
    illegal: str | None = None,
    deals: Iterable[Any] | None = None,
    seed: int = 0,
    baseline: Any = None,
    vs_optimal: bool = False,
    shuffles: int | None = None,
    solve_strokes: bool = False,
    adjust_luck: bool = False,
    jobs: int = 1,
    ray: str | None = None,
    results: str | os.PathLike[str] | None = None,
) -> Results:
    """Play the agents on the same deals, and return their figures in order.

    An agent is anything that `load` takes, an object with `act`, or a Stable-Baselines3 model. A
    mapping gives the agents names. A list in the mapping is a group, whose intervals also count how
    its members differ. All agents are compared with `baseline`, which is one of those names or
    another agent, and is `greedy` by default. A finished curve or its folder stands for its stored
    games. A reference's name, such as "ppo-mlp", stands for the group of its five finished curves.

    The game is that of `env`, or of the five keywords after it, or else the game that the agents
    trained on. `deals` holds numbers, board texts or paths, and is 1 to 10,000 by default. With
    `shuffles` it is 1 to 200, and each deal is played under that many orders of its stock.
    `vs_optimal` compares the agents with the optimum of those deals. `adjust_luck` adds a win rate
    with a narrower interval, and `count_cards=False` withholds `unseen`. The file `results` keeps
    the games of built-in agents, runs and zips, for later benchmarks.

        golf_agents.benchmark({"Mine": agent, "chain": "chain"}, env=envs).to_frame()
    """
    game = stated_game(
        env,
        rules=rules,
        forced_play=forced_play,
        size=size,
        count_cards=count_cards,
        illegal=illegal,
    )
    count_cards = game.get("count_cards", True)
    seed = check_whole("seed", seed, 0)
    if agents is None:
        agents = built_in(FAST_AGENTS if count_cards else BASELINES)
    if baseline is None:
        baseline = f"{BUILT_IN}greedy"

    named = named_agents(agents)
    if not named:
        raise InputError("there are no agents to benchmark")
    place = place_of_baseline(baseline, named)
    if place is None:
        variant, entries = enter([*named, (name_of(baseline), baseline)], game, seed)
        against = entries.pop()
    else:
        variant, entries = enter(named, game, seed)
        against = entries[place]

    settings = Settings(variant, count_cards=count_cards)
    games = plan_games(deals, variant.shape, vs_optimal, shuffles)
    setup = Setup(
        settings,
        games,
        seed,
        with_luck=adjust_luck,
        has_default_deals=deals is None,
        has_default_game=is_default_game(game, variant),
    )
    check_benchmark(entries, against, setup)
    file = results_file(results, entries, setup)
    with open_workers(jobs, ray) as workers, progress_bar("benchmark", LIBRARY_DELAY) as update:
        optimum = None
        if vs_optimal:
            optimum = find_optimum(games.deals, variant, solve_strokes, workers, update)
        scored, of_baseline = run_benchmark(entries, against, setup, file, optimum, workers, update)
    return Results(scored, of_baseline, setup, optimum)


def review(
    agent: Any,
    deals: Iterable[Any] | None = None,
    *,
    shuffles: int = DEFAULT_SHUFFLES,
    objective: str = "win",
    env: Any = None,
    rules: str | None = None,
    forced_play: bool | None = None,
    size: str | None = None,
    count_cards: bool | None = None,
    illegal: str | None = None,
    seed: int = 0,
    jobs: int = 1,
    ray: str | None = None,
) -> Any:
    """Let an agent play, and find the exact value of every move.

    Each deal or board is played under `shuffles` orders of its stock. The deals are 1 to 20 by
    default. `agent` is anything that `benchmark` takes as one agent, and gets a `Review`. A list or
    a mapping of agents gets a list of reviews for the cost of one, as each layout is solved once.

        golf_agents.review("chain", range(1, 101), size="tiny").given_away_by_kind
    """
    named = named_agents(agent)
    game = stated_game(
        env,
        rules=rules,
        forced_play=forced_play,
        size=size,
        count_cards=count_cards,
        illegal=illegal,
    )
    job = ReviewJob(named, deals, shuffles, objective, game, seed)
    with open_workers(jobs, ray) as workers:
        reviews = Reviews(job.run(workers))
    _, first_agent = named[0]
    return reviews[0] if first_agent is agent else reviews


def skills(
    agents: Any = (),
    references: Any = False,
    *,
    env: Any = None,
    rules: str | None = None,
    forced_play: bool | None = None,
    size: str | None = None,
    count_cards: bool | None = None,
    illegal: str | None = None,
    deals: Iterable[Any] | None = None,
    shuffles: int | None = None,
    seed: int = 0,
    jobs: int = 1,
    ray: str | None = None,
) -> SkillRows:
    """Score agents on three skills: which card to play, when to stop, and remembering.

    A score is 0 for a simple player that lacks the skill, and 100 for perfect play. `agents` is
    what `benchmark` takes: agents, zips, finished curves, groups and references. `references` adds
    the references that it names or, if it is True, all that have skills on this size.

    The game is found as in `benchmark`. By default there are 20,000 games, on deals from 1. If
    there are finished curves, the games are those that the curves hold.

        print(golf_agents.skills({"Mine": agent, "PPO": "ppo-mlp"}, env=envs))
    """
    game = stated_game(
        env,
        rules=rules,
        forced_play=forced_play,
        size=size,
        count_cards=count_cards,
        illegal=illegal,
    )
    seed = check_whole("seed", seed, 0)
    variant, entries = enter_with_references(named_agents(agents), references, game, seed)
    settings = Settings(variant, count_cards=game.get("count_cards", True))
    setup = plan_skills(entries, settings, deals, shuffles, seed)
    setup = replace(setup, has_default_game=is_default_game(game, variant))
    check_skills(entries, setup)
    with open_workers(jobs, ray) as workers, progress_bar("skills", LIBRARY_DELAY) as update:
        return SkillRows(run_skills(entries, setup, workers, update))
