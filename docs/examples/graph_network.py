"""A graph network for Golf, which single_file_ppo.py and single_file_td.py take as an option.

It has a node for each card in the columns, and a node for each rank. It is told which cards lie on
each other and which ranks are neighbours under standard rules. It is told nothing about good play,
and it never sees which rank or which column a node is.
"""

import torch
from torch import nn

import golf_env

# The most that an observation can show.
COLUMNS = 7
DEPTH = 5
COPIES = 4
STOCK = 16


class Mix(nn.Module):
    """A linear map of several inputs. Joining the inputs first would take longer."""

    def __init__(self, inputs: int, width: int) -> None:
        super().__init__()
        self.maps = nn.ModuleList(
            nn.Linear(width, width, bias=(place == 0)) for place in range(inputs)
        )

    def forward(self, *inputs: torch.Tensor) -> torch.Tensor:
        first, *others = (linear(part) for linear, part in zip(self.maps, inputs, strict=True))
        return sum(others, first)


class GraphNetwork(nn.Module):
    def __init__(self, size: str, width: int = 32, layers: int = 3) -> None:
        super().__init__()
        self.outputs = 2 * width
        self.register_buffer("ranks", torch.arange(1, golf_env.SIZES[size].ranks + 1)[:, None])
        self.register_buffer("are_neighbours", ((self.ranks - self.ranks.T).abs() == 1).float())
        self.card_start = nn.Embedding((DEPTH + 1) * DEPTH, width)
        self.rank_start = nn.Embedding((COPIES + 1) * 2, width)
        self.stock_start = nn.Embedding(STOCK + 1, width)
        for start in (self.card_start, self.rank_start, self.stock_start):
            nn.init.normal_(start.weight, std=0.3)
        self.layers = nn.ModuleList(
            nn.ModuleList([Mix(3, width), Mix(2, width), Mix(3, width)]) for _ in range(layers)
        )
        self.pool = nn.Sequential(nn.Linear(2 * width, self.outputs), nn.ReLU())

    def around(self, ranks: torch.Tensor) -> torch.Tensor:
        """For each rank, sum over its two neighbours."""
        return (self.are_neighbours @ ranks.flatten(1)).view_as(ranks)

    def forward(self, obs: dict) -> tuple[torch.Tensor, torch.Tensor]:
        """Take a batch of n observations.

        Return (n, outputs) for the positions, and (n, 7, width) for the exposed cards. Without
        `unseen`, every rank's count reads as zero.
        """
        obs = {key: torch.as_tensor(part) for key, part in obs.items()}
        tableau = obs["tableau"].view(-1, COLUMNS, DEPTH)
        games = len(obs["stock"])

        # Only cards that are there get a row. The cards of a column follow each other, exposed
        # card first.
        game, column, depth = tableau.nonzero(as_tuple=True)
        height = tableau.count_nonzero(2)[game, column]
        has_above = (depth > 0)[:, None].float()
        has_beneath = (depth + 1 < height)[:, None].float()
        # Each card's row in `ranks.flatten(0, 1)`.
        own_rank = (tableau[game, column, depth] - 1) * games + game
        cards = self.card_start(height * DEPTH + depth)  # (cards, width)
        counts = obs["unseen"].T[: len(self.ranks)] if "unseen" in obs else 0
        ranks = self.rank_start(2 * counts + (self.ranks == obs["waste"]))  # (ranks, n, width)
        ranks = ranks + self.stock_start(obs["stock"])

        for of_ranks, for_cards, of_cards in self.layers:
            empty = torch.zeros_like(ranks).flatten(0, 1)
            held = empty.index_add(0, own_rank, cards).view_as(ranks)
            ranks = ranks + of_ranks(ranks, held, self.around(ranks + held)).relu()
            from_rank = for_cards(ranks, self.around(ranks)).flatten(0, 1).index_select(0, own_rank)
            above = cards.roll(1, 0) * has_above
            beneath = cards.roll(-1, 0) * has_beneath
            cards = cards + (of_cards(cards, above, beneath) + from_rank).relu()

        all_cards = cards.new_zeros(games, cards.shape[1]).index_add(0, game, cards)
        pooled = self.pool(torch.cat([all_cards, ranks.sum(0)], 1) / len(self.ranks))
        exposed = cards.new_zeros(games * COLUMNS, cards.shape[1])
        exposed = exposed.index_add(0, game * COLUMNS + column, cards * (1 - has_above))
        return pooled, exposed.view(games, COLUMNS, -1)
