"""The column-symmetric policy for MaskablePPO: one small network scores every playable column."""

import torch
from torch import nn

from golf_agents.learning.golf_policy import NEVER, GolfPolicy
from golf_agents.networks.policy_features import (
    COLUMN_SIZE,
    POSITION_SIZE,
    policy_features,
    uncounted,
)
from golf_env.cards import ACTIONS, DRAW
from golf_env.observations import Observations


class ColumnsPolicy(GolfPolicy):
    """`players.ppo` repeats the actor in numpy, and a test compares them."""

    _uncounted = staticmethod(uncounted)

    def _make_layers(self) -> None:
        wide = self.width
        narrow = self.width // 2
        self.position_in = nn.Linear(POSITION_SIZE, wide)
        self.position_out = nn.Linear(wide, narrow)
        self.value_net = nn.Linear(narrow, 1)
        self.draw = nn.Linear(narrow, 1)
        self.context = nn.Linear(narrow, wide)
        self.column_in = nn.Linear(COLUMN_SIZE, wide)
        self.column_out = nn.Linear(wide, narrow)
        self.play = nn.Linear(narrow, 1)
        for head in (self.draw, self.play, self.value_net):
            self.init_weights(head, gain=0.01)
        # Start by seldom drawing while a card plays. With even odds, games end so badly that the
        # reward barely varies.
        nn.init.constant_(self.draw.bias, -3.0)

    def _score(self, seen: Observations) -> tuple[torch.Tensor, torch.Tensor]:
        adjacency = self._for_features.adjacency
        features = policy_features(seen.tableau, seen.waste, seen.unseen, adjacency)
        positions, playable, games, columns = (
            torch.as_tensor(part, device=self.device) for part in features
        )

        position = self.position_out(self.position_in(positions).relu()).relu()
        column = (self.column_in(playable) + self.context(position.index_select(0, games))).relu()
        logits = torch.full((len(position), ACTIONS), NEVER, device=self.device)
        logits[games, columns] = self.play(self.column_out(column).relu()).flatten()
        logits[:, DRAW] = self.draw(position).flatten()
        return logits, self.value_net(position)
