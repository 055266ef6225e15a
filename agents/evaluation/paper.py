"""A paper's table and figure over the sizes: `table` and `plot_curves`."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from golf_agents.data import MEMORY_RUNGS, REFERENCES
from golf_agents.evaluation.benchmark.scoring import Result
from golf_agents.evaluation.curves.study import Learner, Study, gather, with_reference
from golf_agents.evaluation.estimates.all_deals import MIN_FAIR_DEALS
from golf_agents.evaluation.games import BENCHMARK_DEALS, CURVE_DEALS
from golf_agents.evaluation.judging import benchmark
from golf_agents.evaluation.reports.tables import footnotes, marked, with_interval
from golf_agents.evaluation.reports.terms import (
    budget_notes,
    helped,
    other_deals,
    steps_of_runs,
)
from golf_agents.evaluation.results import Results
from golf_agents.players.loading.meanings import BUILT_IN
from golf_agents.players.loading.names import is_reference, name_of
from golf_env.errors import InputError, printable, require_extra


def _millions_of_steps(result: Result) -> str:
    millions = [float(f"{steps / 1e6:.2g}") for steps in steps_of_runs(result)]
    return " to ".join(f"{each:g}M" for each in millions) or "unknown"


def _illegal_moves(result: Result) -> str:
    if result.replaced_moves:
        return "replaced"
    return "penalized" if result.illegal_moves else "none"


_TERMS: dict[str, Callable[[Result], str]] = {
    "track": lambda result: result.track or "not stated",
    "unseen": lambda result: "yes" if result.count_cards else "no",
    "seeds": lambda result: str(len(result.runs) or 1),
    "env steps": _millions_of_steps,
    "illegal moves": _illegal_moves,
}


def table(
    curves: Any = (),
    references: Any = False,
    *,
    deals: Iterable[Any] | None = None,
    baseline: Any = None,
) -> Any:
    """Return a pandas frame of the percent of optimal, with a column for each size.

        golf_agents.table({"Mine": folders}, baseline="ppo-mlp")

    It takes what `plot_curves` takes, but each curve must be finished, or a run of `golf train`.
    The deals are 1 to 10,000 by default. `baseline` is a learner's name, a reference or an agent.
    The other learners then get a second row, with their difference from it, paired by deal.
    `frame.attrs["notes"]` says what the cells were measured on, and has any warnings.
    """
    require_extra("frames", "A table")
    import pandas

    deals = list(deals) if isinstance(deals, Iterator) else deals
    study = gather(curves, references, REFERENCES, None)
    if not _is_learner(baseline, study) and is_reference(baseline):
        study, baseline = with_reference(study, name_of(baseline))
    columns = [_column(learners, deals, baseline) for learners in study.values()]
    everyone = [result for column in columns for result in column]
    terms = list(_TERMS)
    if not budget_notes(everyone, if_unknown=True):
        terms.remove("env steps")
    if not helped(everyone):
        terms.remove("illegal moves")

    rows = {}
    for name in next(iter(study.values())):
        own = [result for result in everyone if result.agent == name]
        if own:
            rows[name] = {result.size: _cell(result) for result in own}
            for term in terms:
                distinct = dict.fromkeys(map(_TERMS[term], own))
                rows[name][term] = ", ".join(distinct)
        if baseline is not None:
            rows |= _row_of_leads(own, name_of(baseline))

    headings = [*(variant.size for variant in study), *terms]
    frame = pandas.DataFrame(list(rows.values()), list(rows), headings).fillna("")
    frame.attrs["notes"] = list(_notes(columns, baseline))
    return frame


def _is_learner(baseline: Any, study: Study) -> bool:
    return isinstance(baseline, str) and baseline in next(iter(study.values()))


def _column(learners: dict[str, Learner], deals: Iterable[Any] | None, baseline: Any) -> Results:
    agents = {}
    for name, learner in learners.items():
        runs = [curve.run or curve for curve in learner.curves]
        if runs:
            agents[name] = runs if len(runs) > 1 else runs[0]
    if isinstance(baseline, str) and baseline in learners.keys() - agents.keys():
        baseline = None  # It has no curves of this size.
    return benchmark(agents, deals=deals, baseline=baseline)


def _cell(result: Result) -> str:
    if result.percent_of_optimal is None or result.percent_of_optimal_interval is None:
        raise InputError(
            f"the percent of optimal needs free draws and {MIN_FAIR_DEALS:,} consecutive deals"
        )
    figure = with_interval(result.percent_of_optimal, result.percent_of_optimal_interval, ".1f")
    return marked(figure, result)


def _row_of_leads(results: list[Result], baseline: str) -> dict[str, dict[str, str]]:
    """Return one learner's row of differences under its name, or nothing if it has none."""
    cells = {}
    for result in results:
        lead = result.percent_of_optimal_vs_baseline
        interval = result.percent_of_optimal_vs_baseline_interval
        if lead is not None and interval and result.baseline == baseline != result.agent:
            cells[result.size] = with_interval(lead, interval, "+.1f")
    return {f"{results[0].agent} vs {baseline}": cells} if cells else {}


def _notes(columns: list[Results], baseline: Any) -> Iterator[str]:
    everyone = [result for column in columns for result in column]
    games = columns[0].games
    yield f"Percent of optimal on {games.name} under {everyone[0].rules} rules, with 95% intervals."
    if deals := other_deals(games.deal_range, BENCHMARK_DEALS):
        yield f"These figures were measured on {deals}."
    if baseline is not None:
        yield printable(f"The differences from {name_of(baseline)} are paired by deal.")
    yield from budget_notes(everyone, if_unknown=True)
    yield from dict.fromkeys(footnotes(everyone))


def plot_curves(
    curves: Any = (), references: Any = False, *, size: str | None = None, ax: Any = None
) -> Any:
    """Return a matplotlib `Figure` of the percent of optimal against env steps.

        golf_agents.plot_curves({"Mine": folders, "PPO": "ppo-mlp"}).savefig("curves.pdf")

    The figure has a panel for each size. A curve is a `Curve`, a folder that `Curve.read` opens, or
    a reference's name. A mapping names the curves. A list in the mapping is one learner's runs,
    whose seeds are drawn as their mean in a band. `references` adds the references that it names,
    or the usual ones if it is True. `size` chooses one size, and is full by default if there are
    only references. `ax` is your own `Axes` to draw in, or a list with an `Axes` for each size.
    """
    require_extra("report", "Drawing curves")
    from golf_agents.evaluation.reports.curves import Panel, draw_curves

    usual = [name for name in REFERENCES if name not in MEMORY_RUNGS]
    study = gather(curves, references, usual, size)
    everyone = [learner for learners in study.values() for learner in learners.values()]
    if not size and all(learner.reference for learner in everyone):
        study = dict([study.popitem()])  # the largest size

    panels = []
    for variant, learners in study.items():
        drawn = {name: each for name, each in learners.items() if each.curves}
        first_learner = next(iter(drawn.values()))
        deals = first_learner.curves[0].deals or CURVE_DEALS
        greedy = benchmark(f"{BUILT_IN}greedy", deals=deals, **variant.as_keywords())
        panels.append(Panel(variant, drawn, {"greedy": greedy}))
    return draw_curves(panels, ax)
