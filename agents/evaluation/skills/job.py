"""Skills from end to end: check the request, let the agents play, and score their moves."""

from collections.abc import Iterable, Sequence
from typing import Any

from golf_agents.data import REFERENCES, reference_files
from golf_agents.evaluation.benchmark.entries import (
    Entry,
    as_rows,
    check_entries,
    curves_of,
    enter,
    recipes_of,
)
from golf_agents.evaluation.benchmark.finished import own_games
from golf_agents.evaluation.games import Games, checked_deals
from golf_agents.evaluation.play import play
from golf_agents.evaluation.played import Played, Setup
from golf_agents.evaluation.skills.scores import Skills, score_skills
from golf_agents.evaluation.skills.sums import with_skill_sums
from golf_agents.jobs.schedule import OnStage
from golf_agents.jobs.workers import Workers
from golf_agents.players.loading.names import is_reference, name_of, named_references
from golf_agents.players.loading.recipe import Recipe
from golf_agents.players.origin import announce
from golf_agents.storage.curve_file import CurveData, read_curve
from golf_env.cards import Size
from golf_env.errors import InputError, check_whole
from golf_env.settings import Settings
from golf_env.system.memory import check_memory
from golf_env.variant import Variant

# The deals, and the shuffles of each. A larger size has fewer twins in as many shuffles.
_STANDARD = {"tiny": (1000, 20), "small": (1000, 20), "medium": (500, 40), "full": (40, 500)}
_MAX_GAMES = 1_000_000  # of one agent
_MAX_SHUFFLES = 10_000
_BYTES_A_GAME = 120  # for its actions, as they are played and as they are cut into blocks


def standard_games(size: Size, first_deal: int = 1) -> Games:
    deals, shuffles = _STANDARD[size.name]
    return Games(checked_deals(range(first_deal, first_deal + deals), size), shuffles, size)


def enter_with_references(
    named: Sequence[tuple[str, Any]], references: Any, game: dict[str, Any], seed: int
) -> tuple[Variant, list[Entry]]:
    """Which references have skills depends on the game, so they join once the game is known."""
    variant, entries = enter(named, game, seed)
    asked = {
        name_of(given): entry
        for (_, given), entry in zip(named, entries, strict=True)
        if is_reference(given)
    }
    if references is True:
        shipped = _references_with_skills(variant, game.get("count_cards", True))
        references = [name for name in shipped if name not in asked]
        if not references and not named:
            raise InputError(_without_skills("no reference ships with skills", variant))
    added = named_references(references or (), [name for name, _ in named])
    _, of_references = enter(list(added.items()), variant.as_keywords(), seed)
    entries += of_references
    asked.update(zip(map(name_of, added.values()), of_references, strict=True))

    if not entries:
        raise InputError("there are no agents to judge; name an agent, or give --references")
    for name, entry in asked.items():
        if not _has_skills(curves_of([entry])[0], variant):
            raise InputError(_without_skills(f"{name} ships without skills", variant))
    return variant, entries


def _has_skills(reference: CurveData, variant: Variant) -> bool:
    return reference.has_skills and reference.variant == variant


def _references_with_skills(variant: Variant, count_cards: bool = True) -> list[str]:
    """Without `count_cards`, the references that were given `unseen` are left out."""
    names = []
    for name in REFERENCES:
        if files := reference_files(name, variant):
            curve = read_curve(files[0])
            if _has_skills(curve, variant) and (count_cards or not curve.settings.count_cards):
                names.append(name)
    return names


def _without_skills(fault: str, variant: Variant) -> str:
    advice = 'use the small size (--size small, size="small") and free draws'
    if others := _references_with_skills(variant):
        advice = f"choose from {', '.join(others)}, or {advice}"
    return f"{fault} for {variant.shape.env_id}; {advice}"


def plan_skills(
    entries: list[Entry],
    settings: Settings,
    deals: Iterable[Any] | None,
    shuffles: int | None,
    seed: int,
) -> Setup:
    """By default the games are those that the first finished curve holds, or else the standard."""
    size = settings.variant.shape
    curves = curves_of(entries)
    usual = own_games(curves[0], of_skills=True) if curves else standard_games(size)
    if shuffles is None:
        shuffles = usual.shuffles
    orders = check_whole("shuffles", shuffles, 1, _MAX_SHUFFLES)

    def check_count(layouts: int) -> None:
        if layouts * orders > _MAX_GAMES:
            raise InputError(
                f"that is {layouts * orders:,} games for each agent; the most is {_MAX_GAMES:,}"
            )

    layouts = checked_deals(usual.deals if deals is None else deals, size, check_count)
    games = Games(layouts, orders, size)
    return skills_setup(settings, games, seed, has_default_deals=deals is None)


def skills_setup(
    settings: Settings, games: Games, seed: int = 0, has_default_deals: bool = False
) -> Setup:
    return Setup(
        settings,
        games,
        seed,
        with_moves=True,
        with_skills=True,
        has_default_deals=has_default_deals,
    )


def check_skills(entries: list[Entry], setup: Setup) -> None:
    needed = _BYTES_A_GAME * len(setup.games) * len(recipes_of(entries))
    check_memory(needed, "scoring these skills")
    check_entries(entries, setup)


def play_for_skills(
    recipes: Sequence[Recipe], setup: Setup, workers: Workers, progress: OnStage
) -> list[Played]:
    """Each layout is solved once, for all the agents."""
    players = play(recipes, setup, workers, progress=progress)
    return with_skill_sums(players, setup, workers, lambda share: progress(share, "solving"))


def run_skills(
    entries: list[Entry], setup: Setup, workers: Workers, progress: OnStage
) -> list[Skills]:
    players = play_for_skills(recipes_of(entries), setup, workers, progress)
    scores = [score_skills(row, setup) for row in as_rows(entries, setup, players)]
    for each in scores:
        announce(each.agent, each.warnings)
    return scores
