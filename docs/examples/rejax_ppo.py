"""rejax's own PPO, which knows nothing of masks, from training to a finished curve and its skills.

python rejax_ppo.py --size small --seed 1
"""

import argparse

import jax
import rejax

import golf_agents
import golf_env

POINTS = 20  # on the curve
SETTINGS = {
    "num_envs": 256,
    "num_steps": 16,
    "num_minibatches": 4,
    "num_epochs": 4,
    "learning_rate": 1e-3,
    "gamma": 1.0,
    "gae_lambda": 0.5,
    "ent_coef": 0.02,
    "agent_kwargs": {"hidden_layer_sizes": (128, 64), "activation": "relu"},
}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--size", choices=golf_env.SIZES, default="small")
parser.add_argument("--steps", type=int, default=1_000_000)
parser.add_argument("--seed", type=int, default=1)
asked = parser.parse_args()

# In this env, the first legal move is made in place of an illegal move.
env, params = golf_env.make_gymnax(size=asked.size, reward="blend", count_cards=True)

# Each call of `train` goes on to the curve's next point, in whole rollouts.
rollout = SETTINGS["num_envs"] * SETTINGS["num_steps"]
stage = max(asked.steps // POINTS // rollout, 1) * rollout
ppo = rejax.PPO.create(
    env=env, env_params=params, total_timesteps=stage, eval_freq=stage, **SETTINGS
)
train = jax.jit(ppo.train)


@jax.jit
def best_actions(weights, obs):
    def logits(actor, rows):
        return actor.action_logits(actor.features(rows))

    return ppo.actor.apply(weights, golf_env.flatten(obs), method=logits).argmax(axis=-1)


class Agent:
    fixed_batch = True  # so that `best_actions` is compiled only once

    def __init__(self, state):
        self.weights = state.actor_ts.params

    def act(self, obs, mask):
        return best_actions(self.weights, obs)


folder = f"runs/rejax-ppo-{asked.size}-{asked.seed}"
curve = golf_agents.Curve(folder, env=env, track="env", about={"config": SETTINGS | vars(asked)})
state = ppo.init_state(jax.random.PRNGKey(asked.seed))
for steps in range(stage, max(asked.steps, stage) + 1, stage):
    state, _ = train(train_state=state)
    result = curve.add(steps, Agent(state))
    print(f"{steps:,} steps: {result.percent_of_optimal:.1f}% of optimal")
curve.finish(Agent(state), env_steps=steps)

print(golf_agents.benchmark(folder, baseline="ppo-mlp"))
if curve.has_skills:  # `finish` leaves them out on the full size
    print(golf_agents.skills(folder))
