import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import golf_agents
from golf_agents.players.text.answers import UNREADABLE, read_move, read_move_leniently

COLUMN_3 = [
    "Answer: column 3",
    "ANSWER: COLUMN 3.",
    "**Answer:** Column 3!",
    "**Answer**: `column 3`\n",
    "__Answer: column 3__\r\n",
    "Answer: - Column #3",
    "<b>Answer</b>: column 3",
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
    "Answer: column 3\n\nThis answer is best, since column 3 frees the 5.",
    "That wins outright.assistantfinalAnswer: column 3",
    "\u6240\u4ee5\u9009\u7b2c\u4e09\u5217Answer: column 3",
    "Answer: column (3)",
    r"Answer: column \(3\)",
    r"Answer: column $\boxed{3}$",
    "Draw is worse.\nSo $\\boxed{\\text{column 3}}$ wins.",
    "Answer: draw\nNo. The answer is column 3.",
    "[THINK]Answer: draw[/THINK]column 3",
    "Column 3.",
    "**Final Answer:**\n\\boxed{\\text{column 3}}",
    "Draw is worse.\n\n### Final Answer:\n\n\\[\n\\boxed{\\text{column 3}}\n\\]",
    "Final answer:\n\\begin{equation*}\n\\text{column 3}\n\\end{equation*}",
    "**Final Answer:**\nThe best move is $\\boxed{\\text{column 3}}$.",
    "<answer>\r\ncolumn 3\r\n</answer>",
    "Or draw?\r\n## Answer\r\n\r\nColumn 3",
    "Answer:\n```text\ncolumn 3\n```",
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
    "Answer: column 1\nCorrection: column 3.",
    "So the answer is draw. Wait, no, that's wrong.",
    "Answer: Column 1 has a 5, which cannot be played. The best move is to draw.",
    "The obvious answer is column 1. That strands the 6, though. The best move is column 3.",
    "Answer: draw because the",
    "Answer: column N",
    "Answer: column 3 a card",
    "Answer: column 3 \u4e0d\u884c",
    "\\boxed{column 2}\nNo, draw.",
    r"\boxed{column 2} but draw",
    r"\boxed{column 2} or \boxed{column 5}",
    "Answer: not column 2",
    "Answer: maybe column 2",
    "Answer: drawback",
    "Answer: column",
    "Answer: column 2 or",
    "Answer: column 2\nFinal answer:",
    r"\boxed{column 2",
    "Answer:\ncolumn 2\ncolumn 5",
    "Answer:\ndraw\n\\boxed{column 5}",
    "Answer: maybe\ncolumn 5",
    "Answer: maybe\n\\boxed{column 5}",
    "<answer>\nnot column 2\n</answer>",
    "<think>Answer: column 2",
    "<think>Answer: column 2</think>",
]


@pytest.mark.parametrize("reply", COLUMN_3)
def test_the_last_answer_is_read_however_it_is_dressed(reply):
    assert read_move(reply) == 2


@pytest.mark.parametrize(
    "reply",
    [
        "Answer: draw",
        "*Draw*",
        r"\boxed{\textbf{DRAW}}",
        "Answer: draw a card",
        "Answer: <draw>",
        "Answer: draw\nGood luck",
        "Answer: column 2. No, wait. Answer: draw",
    ],
)
def test_a_draw_is_action_7(reply):
    assert read_move(reply) == 7


@pytest.mark.parametrize("reply", NO_MOVE)
def test_a_reply_that_hedges_names_no_move_or_is_cut_off_is_unreadable(reply):
    assert read_move(reply) == UNREADABLE


@pytest.mark.parametrize(
    "reply",
    [
        "Answer: column 3 (wins 2/3 of the time)",
        '{"answer": "column 3", "confidence": 0.9}',
        "Draw? No.\n## Answer\n\ncolumn 3, I think",
        "<answer>column 3, not draw</answer>",
        "Answer: column 3\nCorrection: column 1.",
    ],
)
def test_the_lenient_rule_takes_the_first_move_after_the_last_answer(reply):
    assert (read_move(reply), read_move_leniently(reply)) == (UNREADABLE, 2)


def test_the_lenient_rule_needs_an_answer_and_agrees_with_the_strict_one():
    assert {read_move_leniently(reply) for reply in COLUMN_3} == {2}
    nothing = ("Column 3 looks good", "Answer: 3", "<think>Answer: column 2")
    assert {read_move_leniently(reply) for reply in nothing} == {UNREADABLE}


MOVES = {"draw": 7} | {f"column {action + 1}": action for action in range(7)}
PIECES = [
    *MOVES,
    "Answer:",
    "**Answer:**",
    "\n",
    ".",
    "or",
    "(",
    "5",
    "no",
    "**",
    "<think>",
    "</think>",
]


@settings(max_examples=600)
@given(*[st.lists(st.sampled_from(PIECES), max_size=5)] * 2, st.sampled_from(list(MOVES)))
def test_a_move_that_is_read_is_the_one_on_the_last_answer_line(before, after, move):
    pieces = [*before, "Answer:", move, *after]
    action, thought_ends = (
        read_move(" ".join(pieces)),
        max(n for n, each in enumerate(["</think>", *pieces]) if each == "</think>"),
    )
    pieces = pieces[thought_ends:]
    marks = [n for n, each in enumerate(pieces) if "Answer" in each]
    if marks and action != UNREADABLE:
        rest = pieces[marks[-1] + 1 :]
        line = rest[: [*rest, "\n"].index("\n")]
        assert [MOVES.get(each) for each in line if each not in ".(**"] == [action]
        assert {MOVES[each] for each in rest if each in MOVES} == {action}
    if "<think>" not in before and not set(after) - {".", "\n", "**"}:
        assert action == MOVES[move]


def test_an_echo_of_the_prompt_is_no_answer():
    (record,) = golf_agents.positions("tiny")[:1].to_records()
    assert read_move(record["prompt"]) == UNREADABLE
    assert read_move(record["prompt"] + "\nAnswer: column 3") == 2


# From the chat templates and tokenizers of open models.
END_TOKENS = [
    "<|im_end|>",
    "<|endoftext|>",
    "<|eot_id|>",
    "<|finetune_right_pad_id|>",
    "<|END_RESPONSE|><|END_OF_TURN_TOKEN|>",
    "<\uff5cend\u2581of\u2581sentence\uff5c>",
    "<\uff5c\u2581pad\u2581\uff5c>",
    "<|return|>",
    "<end_of_turn>",
    "<turn|>",
    "</s>",
    "<pad>",
    "<seed:eos>",
    "<SPECIAL_12>",
    "[PAD]",
    "[PAD151643]",
    "[EOS]",
    "[|endofturn|]",
    "\u3008|EOS|\u3009",
    "[e~[",
    "]!p~[",
    "[END FINAL RESPONSE]",
]
THOUGHTS = [
    ("<think>", "</think>"),
    ("[THINK]", "[/THINK]"),
    ("<thought>", "</thought>"),
    ("<seed:think>", "</seed:think>"),
    ("\u25c1think\u25b7", "\u25c1/think\u25b7"),
    ("<|START_THINKING|>", "<|END_THINKING|><|START_RESPONSE|>"),
    ("<|channel>thought\n", "<channel|>"),
    ("<|content_thinking|>", "<|end_message|><|message_model|><|content_text|>"),
    (" to=self<|message|>", "<|eom|><|start|>assistant to=user<|message|>"),
    ("<|channel|>analysis<|message|>", "<|end|><|start|>assistant<|channel|>final<|message|>"),
    ("<|channel|>commentary<|message|>", "<|end|><|start|>assistant<|channel|>final<|message|>"),
    ("analysis", "assistantfinal"),
    ("analysisHm.assistantcommentary", "assistantfinal"),
]


@pytest.mark.parametrize("token", END_TOKENS)
def test_no_end_token_or_padding_changes_a_move(token):
    for reply in (*COLUMN_3, *NO_MOVE):
        for read in (read_move, read_move_leniently):
            assert {read(reply + token), read(reply + token * 9), read(token + reply)} == {
                read(reply)
            }, reply


@pytest.mark.parametrize(("begins", "ends"), THOUGHTS)
def test_only_what_follows_a_models_thinking_is_read(begins, ends):
    thought = f"{begins}A first guess.\nAnswer: column 2\n"
    assert {read_move(thought + ends + reply) for reply in COLUMN_3} == {2}
    for reply in (thought, thought + ends, thought + ends + "I cannot decide."):
        assert read_move(reply) == read_move_leniently(reply) == UNREADABLE


@pytest.mark.parametrize(
    "reply",
    [
        "Analysis\nThe 4 opens a chain.\nAnswer: column 3",
        "Analysis**: the 4 opens a chain.\nAnswer: column 3",
        "analysis: the 4 opens a chain.\nAnswer: column 3",
        "analysis of the columns says\nAnswer: column 3",
        "[Thinking] The 4 opens a chain.\nAnswer: column 3",
        "final answer: column 3",
        "finalcolumn 3",
        "<|channel|>final<|message|>column 3<|return|>",
        "Draw?\n[BEGIN FINAL RESPONSE]\ncolumn 3\n[END FINAL RESPONSE]",
        "Answer: <column3>",
        "Answer: [column 3]",
    ],
)
def test_ordinary_words_are_not_taken_for_thinking_or_tokens(reply):
    assert read_move(reply) == 2


def test_a_messages_reasoning_part_is_not_paid():
    parts = [
        {"type": "reasoning", "text": "Answer: draw"},
        {"type": "text", "text": "I cannot decide."},
    ]
    chat = [{"role": "assistant", "content": parts}]
    assert golf_agents.text_reward(completions=[chat], action_values=[[0.5] * 8]) == [-1.1]


def paid(completion, **keywords):
    keywords = {name: [value] for name, value in keywords.items()}
    return golf_agents.text_reward(completions=[completion], action_values=[[1] * 8], **keywords)[0]


@pytest.mark.parametrize(
    ("opening", "closing"),
    [
        ("<|im_start|>assistant\n<think>\n", "</think>"),
        ("[THINK]", "[/THINK]"),
        ("<|start|>assistant<|channel|>analysis<|message|>", "<|channel|>final<|message|>"),
    ],
)
def test_a_thought_that_the_prompt_opened_must_end_before_a_move_is_paid(opening, closing):
    thought = "Maybe the answer is draw"
    assert paid(thought, prompts=f"Your move?{opening}") == -1.1
    begun = [{"role": "user", "content": "Your move?"}, {"role": "assistant", "content": opening}]
    assert [paid(thought, prompts=chat) for chat in (begun, begun[:1])] == [-1.1, 0]
    assert paid(f"{thought}{closing}Answer: draw", prompts=f"Your move?{opening}") == 0
    assert paid(thought, prompts=f"Your move?{opening}{closing}\n") == 0
    assert paid(thought, prompts=f"You may begin with {opening}. Your move?") == 0


def test_a_reply_that_the_caller_says_was_cut_off_is_not_paid():
    assert [paid("Answer: draw", cut_off=each) for each in (False, True)] == [0, -1.1]
    with pytest.raises(ValueError, match="1 completions came with 2 cut_off"):
        golf_agents.text_reward(completions=["draw"], action_values=[[1] * 8], cut_off=[0, 1])
