"""How a finished curve stores the games of its final agent, and how they stand for that agent.

A curve's `finished` has the games of a benchmark. Under "skills", it may also have the games that
its skills are scored from, in the same form and with their shuffles and their sums.
"""

import base64
import contextlib
import uuid
import zlib
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

import golf_env
from golf_agents.evaluation.games import Games, checked_deals
from golf_agents.evaluation.played import SKILL_SUMS, Played, Setup
from golf_agents.players.origin import Origin
from golf_agents.players.playing import OUTCOME
from golf_agents.storage.curve_about import seed_of, settings_of
from golf_agents.storage.curve_file import CurveData
from golf_agents.storage.starts import stored_starts
from golf_env.boards.deal_lists import looks_like_deals
from golf_env.errors import InputError, check_whole
from golf_env.variant import contrasted

_LONGEST_ADVICE = 200  # letters of a list of deals that is worth typing


def as_stored(
    played: Played, setup: Setup, env_steps: int | None, is_seeded: bool
) -> dict[str, Any]:
    """Return what a curve keeps of its final agent."""
    return games_as_stored(played, setup.games) | {
        "id": uuid.uuid4().hex,  # tells two runs that played alike from two copies of one run
        "env_steps": env_steps,
        "origin": played.origin.as_stored(),
        "takes_seed": is_seeded,
        "remarks": [],
        "count_cards": played.count_cards,
        "illegal": played.illegal,
        "prompt_version": played.prompt_version,
        "version": golf_env.__version__,
    }


def games_as_stored(played: Played, games: Games) -> dict[str, Any]:
    stored = {
        "deals": list(stored_starts(games.deals, games.size)),
        "outcomes": _packed(played.outcomes),
        "seconds_per_game": played.seconds / len(games),
        "replies": dict(played.counts),
    }
    if played.skill_sums is not None:
        stored |= {"shuffles": games.shuffles, "sums": _packed(played.skill_sums)}
    return stored


def holds_all_games(new: dict[str, Any], old: dict[str, Any]) -> bool:
    """Whether a curve loses no games if one `finished` takes the place of another."""
    new_sums = new.get("skills", {}).get("sums")
    old_sums = old.get("skills", {}).get("sums")
    return new["outcomes"] == old["outcomes"] and old_sums in (None, new_sums)


def _packed(records: np.ndarray) -> str:
    # The records pack better with all their first bytes together, then all their second, and so on.
    by_byte = records.view(np.uint8).reshape(len(records), -1).T
    return base64.b64encode(zlib.compress(by_byte.tobytes())).decode()


def _unpacked(text: str, count: int, kind: np.dtype) -> np.ndarray:
    size = count * kind.itemsize
    stream = zlib.decompressobj()
    content = stream.decompress(base64.b64decode(text, validate=True), size + 1)
    if len(content) != size or not stream.eof:
        raise ValueError("the outcomes do not match the deals")
    by_byte = np.frombuffer(content, np.uint8).reshape(-1, count)
    return by_byte.T.copy().view(kind).ravel()


@contextlib.contextmanager
def _reading(curve: CurveData) -> Iterator[dict[str, Any]]:
    if not curve.finished:
        raise InputError(
            f"{curve.name} is not a finished curve, so it has no games to judge; "
            "call finish(agent) on a curve after its last point"
        )
    try:
        yield curve.finished
    except (KeyError, TypeError, ValueError, zlib.error) as error:
        raise InputError(f"the finished games of {curve.name} are damaged: {error!r}") from None


def own_games(curve: CurveData, of_skills: bool) -> Games:
    """Return the games that the curve has, for a benchmark or for its skills."""
    if of_skills and curve.is_finished and not curve.has_skills:
        raise InputError(
            f"{curve.name} was finished without its skills; give its agent in place of the curve, "
            "or finish the curve again with Curve(folder).finish(agent, skills=True)"
        )
    size = curve.variant.shape
    with _reading(curve) as finished:
        stored = finished["skills"] if of_skills else finished
        shuffles = check_whole("shuffles", stored.get("shuffles", 0), 0)
        return Games(checked_deals(stored["deals"], size), shuffles, size)


def stored_origin(curve: CurveData) -> Origin:
    with _reading(curve) as finished:
        origin = Origin.from_stored(finished["origin"])
        return replace(
            origin,
            seed=seed_of(curve) if origin.seed is None else origin.seed,
            settings=settings_of(curve),
            curve=curve,
            track=curve.track,
            env_steps=finished["env_steps"],
        )


def stored_games(curve: CurveData, setup: Setup) -> Played:
    """Return the games that the curve's final agent played, if `check_stored_games` has passed."""
    own = own_games(curve, setup.with_skills)
    places = own.places_of(setup.games.deals)
    origin = stored_origin(curve)
    with _reading(curve) as finished:
        stored = finished["skills"] if setup.with_skills else finished
        by_deal = _unpacked(stored["outcomes"], len(own), OUTCOME).reshape(-1, own.per_deal)
        sums = None
        if setup.with_skills:
            sums = _unpacked(stored["sums"], len(own.deals), SKILL_SUMS)[places]
        return Played(
            curve.name,
            origin,
            outcomes=by_deal[places].ravel(),
            seconds=float(stored["seconds_per_game"]) * len(setup.games),
            counts=Counter(stored["replies"]),
            count_cards=finished["count_cards"],
            illegal=finished["illegal"],
            prompt_version=finished["prompt_version"],
            is_part=len(setup.games) < len(own),
            remarks=(*finished["remarks"], *curve.remarks),
            skill_sums=sums,
        )


def check_stored_games(curves: Sequence[CurveData], setup: Setup) -> None:
    """Refuse curves that would have to play new games."""
    each_curves = [own_games(curve, setup.with_skills) for curve in curves]
    for curve, own in zip(curves, each_curves, strict=True):
        reason = _why_new_games(curve, own, setup)
        if not reason and own.places_of(setup.games.deals) is None:
            reason = _advice_on_deals(own, curves, each_curves)
        if reason:
            raise InputError(
                f"{curve.name} is a finished curve, which cannot play new games: {reason}"
            )


def _why_new_games(curve: CurveData, own: Games, setup: Setup) -> str | None:
    with _reading(curve) as finished:
        had_unseen = finished["count_cards"]
        takes_seed = finished["takes_seed"]
    if curve.variant != setup.settings.variant:
        played, asked = contrasted([curve.variant], setup.settings.variant)
        return f"it played under {played}, and not under {asked}"
    if had_unseen and not setup.settings.count_cards:
        return (
            "it played with `unseen`, which this env or count_cards=False (--no-count-cards) omits"
        )
    if own.shuffles and own.shuffles != setup.games.shuffles:
        return f"it played each deal with {own.shuffles} orders of the stock; leave out --shuffles"
    if own.shuffles != setup.games.shuffles:
        return (
            "it played each deal once, "
            "and --shuffles and --vs-optimal need other orders of the stock"
        )
    if takes_seed and setup.seed:
        return f"its agent played with the seed 0, and not {setup.seed}"
    return None


def _advice_on_deals(own: Games, curves: Sequence[CurveData], each_curves: list[Games]) -> str:
    """Advise only deals that all the curves have."""
    shared = list(own.deals)
    for curve, games in zip(curves, each_curves, strict=True):
        theirs = set(games.deals)
        shared = [deal for deal in shared if deal in theirs]
        if not shared:
            return (
                f"it has {own.name}, and {curve.name} has {games.name}; "
                "judge them apart, or finish them all on the same deals"
            )

    listed = ", ".join(stored_starts(shared, own.size))
    if len(listed) > _LONGEST_ADVICE or not looks_like_deals(listed):
        return f"it has only {own.name}, so give the deals or boards that it was finished on"
    typed = f'"{listed}"' if " " in listed else listed
    return f'it has only {own.name}, so give --deals {typed} (deals="{listed}")'
