"""Train on 100 deals and on all deals, then judge both on those 100 and on new ones.

The plain MLP can learn a deal by heart, stock and all, so it shines on its own deals and nowhere
else. An argument sets the steps of each run.
"""

import sys

import golf_agents

steps = int(sys.argv[1]) if len(sys.argv) > 1 else 2_000_000
pool = range(1_000_001, 1_000_101)
shared = {"policy": "mlp", "width": 128, "steps": steps, "n_envs": 256, "eval_deals": 0}
runs = {
    "100 deals": golf_agents.train("ppo", starts=pool, **shared),
    "all deals": golf_agents.train("ppo", **shared),
}

# The first benchmark warns that its deals overlap with the training deals.
for where, deals in {"the 100": pool, "new deals": range(1, 2001)}.items():
    for result in golf_agents.benchmark(runs, deals=deals):
        low, high = result.mean_strokes_interval
        strokes = f"{result.mean_strokes:.2f} ({low:.2f}, {high:.2f})"
        print(f"trained on {result.agent}, on {where}: {strokes} strokes")
