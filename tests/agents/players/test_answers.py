import pytest

import golf_agents
from golf_agents.players.text.answers import UNREADABLE, read_move

COLUMN_3 = [
    "Answer: column 3",
    "ANSWER: COLUMN 3.",
    "**Answer:** Column 3!",
    "**Answer**: `column 3`\n",
    "__Answer: column 3__\r\n",
    "## Answer\n\ncolumn 3",
    "Answer:\n- Column #3",
    "```\nAnswer: column 3\n```",
    "Final answer: column3",
    "The answer is column 3.",
    "Answer: play column 3",
    "Answer: (column 3)",
    "Answer: column 3?",
    "Answer\uff1a column \uff13\u3002",
    '{"answer": "column 3"}',
    r"\boxed{column 3}",
    r"Answer: $\boxed{\text{Column } 3}$.",
    r"\[ \boxed{\text{Answer: column 3}} \]",
    "<answer>column 3</answer>",
    "Answer: column 3<|im_end|>",
    "<think>Answer: draw</think>Answer: column 3",
    "column 2 or draw? Answer: draw\n</THINK>\nAnswer: column 3",
    "Answer: column 1\nNo, wait.\nAnswer: column 3",
    "I could play column 2 or column 5.\nAnswer: column 3",
    "Answer: column 3 (the 7)",
    "Answer: column 3\n\nThis answer is best, since it keeps column 5 for later.",
    "Column 3.",
]
NO_MOVE = [
    "",
    "I resign.",
    "Column 3 looks good to me",
    "Answer: 3",
    "Answer: column 0",
    "Answer: column 8",
    "Answer: column 31",
    "Answer: column 2.5",
    "Answer: column 2 or column 5",
    "Answer: column 2 or 5.",
    "Answer: column 2, 5.",
    "Answer: column 2/5.",
    "Answer: column 2 and draw.",
    "Answer: draw (or column 1)",
    "Answer: column 2... or 5.",
    "Answer: column 2\ncolumn 5.",
    "Answer: column 2. Actually, column 5 is better.",
    "Answer: column 2 or Answer: column 5",
    r"\boxed{column 2} or \boxed{column 5}",
    "Answer: not column 2",
    "Answer: maybe column 2",
    "Answer: drawback",
    "Answer: column",
    "Answer: column 2 or",
    "Answer: column 2\nWait, let me",
    "Answer: column 2\nFinal answer:",
    r"\boxed{column 2",
    "<think>Answer: column 2",
    "<think>Answer: column 2</think>",
]


@pytest.mark.parametrize("reply", COLUMN_3)
def test_the_last_answer_is_read_however_it_is_dressed(reply):
    assert read_move(reply) == 2


@pytest.mark.parametrize("reply", ["Answer: draw", "*Draw*", r"\boxed{\textbf{DRAW}}", "Answer: draw a card"])
def test_a_draw_is_action_7(reply):
    assert read_move(reply) == 7


@pytest.mark.parametrize("reply", NO_MOVE)
def test_a_reply_that_hedges_names_no_move_or_is_cut_off_is_unreadable(reply):
    assert read_move(reply) == UNREADABLE


def test_an_echo_of_the_prompt_is_no_answer():
    (record,) = golf_agents.positions("tiny")[:1].to_records()
    assert read_move(record["prompt"]) == UNREADABLE
    assert read_move(record["prompt"] + "\nAnswer: column 3") == 2
