"""PPO in TorchRL on the batched env. `ActionMask` keeps even random actions legal."""

import gymnasium
import torch
from gymnasium.vector import AutoresetMode
from tensordict.nn import TensorDictModule
from torchrl.envs import ActionMask, GymWrapper, TransformedEnv
from torchrl.modules import MLP, MaskedCategorical, ProbabilisticActor, ValueOperator
from torchrl.objectives import ClipPPOLoss
from torchrl.objectives.value import GAE

from golf_env import MaskInObservation

torch.manual_seed(0)
# With autoreset disabled, TorchRL resets finished games itself. In same-step mode, TorchRL 0.14
# cannot read a Dict's final observation.
games = gymnasium.make_vec("Golf-v0", 32, autoreset_mode=AutoresetMode.DISABLED, illegal="raise")
env = TransformedEnv(
    GymWrapper(MaskInObservation(games, mask_dtype=bool), categorical_action_encoding=True)
)
env.append_transform(ActionMask())
env.set_seed(0)
env.rollout(50, break_when_any_done=False)  # random play

size = env.observation_spec["observation"].shape[-1]
actor = ProbabilisticActor(
    TensorDictModule(MLP(size, 8, num_cells=[64]), ["observation"], ["logits"]),
    in_keys={"logits": "logits", "mask": "action_mask"},
    distribution_class=MaskedCategorical,
    return_log_prob=True,
)
critic = ValueOperator(MLP(size, 1, num_cells=[64]))
advantage = GAE(gamma=1.0, lmbda=0.95, value_network=critic)
loss = ClipPPOLoss(actor, critic, normalize_advantage=True)
optimizer = torch.optim.Adam(loss.parameters(), 3e-3)

for _ in range(15):
    with torch.no_grad():
        batch = advantage(env.rollout(64, actor, break_when_any_done=False)).reshape(-1)
    for minibatch in batch[torch.randperm(len(batch))].split(256):
        losses = loss(minibatch)
        optimizer.zero_grad()
        (losses["loss_objective"] + losses["loss_critic"] + losses["loss_entropy"]).backward()
        optimizer.step()
    strokes = -batch["next", "reward"][batch["next", "done"]]
    print(f"mean strokes {strokes.mean():.2f} over {len(strokes)} games")
