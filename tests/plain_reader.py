"""Read a prompt as a person would, sharing no code with the project.

This file also has scripted models that read prompts in that way.
"""

import re

import numpy as np

RANKS = {name: rank for rank, name in enumerate([*"A23456789", "10", *"JQK"], 1)}
ENDS = {"only a Q": "standard", "nothing": "microsoft", "only a Q or an A": "wrap"}


def read_prompt(prompt):
    """Return the observation, the mask and the rules."""

    def line(start):
        return re.search(rf"^{start}.*: (.*)$", prompt, re.MULTILINE)[1].split(", ")

    tableau = np.zeros((7, 5), int)
    for number, first, rest in re.findall(
        r"^Column (\d): (\w+) \(exposed\)(.*)$", prompt, re.MULTILINE
    ):
        cards = [RANKS[card] for card in (first + rest).split(", ")]
        tableau[int(number) - 1, : len(cards)] = cards
    obs = {
        "tableau": tableau.ravel().tolist(),
        "waste": RANKS[line("Waste card")[0]],
        "stock": int(re.search(r"in the stock \((\d+)\)", prompt)[1]),
        "unseen": [line("Cards left in the stock").count(name) for name in RANKS],
    }
    mask = [int(name in line("Legal moves")) for name in map(move, range(8))]
    rules = ENDS[re.search(r"on a waste K you can play (.*)\.", prompt)[1]]
    return obs, mask, {"rules": rules, "forced_play": "draw only when no card" in prompt}


def move(action):
    return "draw" if action == 7 else f"column {action + 1}"


def as_greedy(prompt):
    return f"Column 7 or a draw? No.\n\n**Answer: {move(read_prompt(prompt)[1].index(1))}**"


def from_the_key(prompt):
    import golf_agents

    obs, mask, rules = read_prompt(prompt)
    return f"Answer: {move(np.nanargmax(golf_agents.action_values(obs, mask, **rules)))}"
