"""Read the move that a reply chooses, by a strict rule and by a lenient one.

The strict rule: the last "Answer:" after any thinking block counts. The rest of its line, or the
next line if that rest is empty, must be one move, apart from markup and punctuation. The text after
that line must name no other move.

Every pattern looks only a bounded way from any place, or runs once, so the time is linear in the
length of the reply.
"""

import re

from golf_agents.agent import FORFEIT
from golf_env.cards import COLUMNS, DRAW

UNREADABLE = FORFEIT

# Unicode's own normalization would do this too, but takes quadratic time on a run of accents.
_FULL_WIDTH = {code + 0xFEE0: code for code in range(ord("!"), ord("~") + 1)}
# Each model's chat template marks thinking in its own way. gpt-oss writes in channels, whose tokens
# a decoder may skip. That leaves "analysis" joined to the first word, and "assistantfinal" before
# the answer.
_THINK = r"(?:\w{1,10}:)?(?:think|thinking|thought)"
_THOUGHT_BEGINS = re.compile(
    rf"[<◁]{_THINK}[>▷]|\[think\]|<\|(?:start|content)_thinking\|>"
    r"|<\|channel>|to=self<\|message\|>"
    r"|<\|channel\|> ?(?:analysis|commentary)"
    r"|(?-i:\A\s*analysis[^\s:,.]|assistant(?:analysis|commentary))",
    re.IGNORECASE,
)
_LONGEST_MARK = 50
_THOUGHT_ENDS = re.compile(
    rf"[<◁]/{_THINK}[>▷]|\[/think\]|<\|(?:end_thinking|content_text)\|>"
    r"|<channel\|>|to=user<\|message\|>"
    r"|<\|channel\|> ?final|(?-i:\Afinal|assistantfinal)|\[begin final response\]",
    re.IGNORECASE,
)
_MARKER = re.compile(
    r"""answer(?:[ *_`"'}$]|</\w{1,10}>){0,8}:|<answer>"""
    r"|^[#*_ ]{0,8}(?:final )?answer[*_ \r]{0,8}$",  # a heading
    re.MULTILINE,
)
_MARKUP = re.compile(
    # Special tokens, as in <|im_end|>
    r"[<\[\u3008]\|[^|\n]{1,40}\|[>\]\u3009]"
    # HTML, and tokens such as <eos> and <turn|>
    r"|</?(?!draw>|col(?:umn)?_?\d)[a-z_][\w:]{0,30}\|?>"
    # Tokens in square brackets, of which the last two are MiniMax's
    r"|\[(?:pad\d*|eos|eot|sep|unk|end final response)\]|\[e~\[|\]!p~\["
    # LaTeX
    r"|\\(?:begin|end)\{[a-z]{1,20}\*?\}|\\[a-z]+"
    # The line that opens a block of code
    r"|```(?:text|plaintext|markdown|latex|math)\b"
)
_WORD = re.compile(r"[a-z]+|\d+|[^\W\da-z_]+")
_MOVE = r"(?:col(?:umns?)? (\d+)|draw)"
_NAMED = re.compile(rf"\b{_MOVE}\b")
_ONE_MOVE = re.compile(rf"(?:play )?{_MOVE}(?:(?<=draw)(?: a card)?(?: from the stock)?)?")
_COLUMNS = {str(action + 1): action for action in range(COLUMNS)}


def read_move(reply: str) -> int:
    """Return the action by the strict rule, or UNREADABLE. It need not be legal."""
    text = _after_thinking(reply)
    _, said, last_words = _words(text).rpartition("answer is ")
    action = _one_move(last_words) if said else UNREADABLE
    if action != UNREADABLE:
        return action

    *before, after_marker = _MARKER.split(text)
    if before:
        return _answer_in(after_marker.splitlines())
    return _boxed_move(text) if "\\boxed" in text else _one_move(_words(text))


def _answer_in(lines: list[str]) -> int:
    """Read what follows a marker, from the rest of the marker's own line on."""
    place = next((place for place, line in enumerate(lines) if _words(line)), len(lines))
    line, *later = lines[place:] or [""]
    action = _unless_another(_one_move(_words(line)), "\n".join(later))
    is_heading = place > 0  # Under a heading, a sentence may lead up to a box.
    if action == UNREADABLE and is_heading:
        action = _unless_another(_boxed_move("\n".join(lines)), line)
    return action


def _boxed_move(text: str) -> int:
    before, box, rest = text.rpartition("\\boxed")
    if not box:
        return UNREADABLE
    rest_of_line, _, later_lines = rest.partition("\n")
    boxed, closes, after_box = rest_of_line.rpartition("}")
    if not closes:
        return UNREADABLE
    start_of_line = before.rpartition("\n")[2]
    earlier_boxes = start_of_line.split("\\boxed")[1:]
    around = " ".join([*earlier_boxes, after_box, later_lines])
    return _unless_another(_one_move(_words(boxed)), around)


def read_move_leniently(reply: str) -> int:
    """Return the strict rule's action, or else the first move named after the last "answer"."""
    action = read_move(reply)
    if action != UNREADABLE:
        return action
    text = _after_thinking(reply).replace("<answer>", " answer ")
    _, said, rest = _words(text).rpartition("answer")
    return _action(_NAMED.search(rest) if said else None)


def opened_thought(prompt: str) -> str:
    """Return the mark that opens a thinking block, if the prompt ends with one.

    The reply to such a prompt begins in mid-thought.
    """
    end = prompt.rstrip()[-_LONGEST_MARK:].removesuffix("<|message|>")
    marks = _THOUGHT_BEGINS.finditer(end)
    return next((mark[0] for mark in marks if mark.end() == len(end)), "")


def _after_thinking(reply: str) -> str:
    """A reply that was cut off in mid-thought has no text after its thinking."""
    text = _THOUGHT_ENDS.split(reply.translate(_FULL_WIDTH))[-1]
    return "" if _THOUGHT_BEGINS.search(text) else text.lower()


def _words(text: str) -> str:
    """Drop markup and punctuation, and leave one space between words."""
    return " ".join(_WORD.findall(_MARKUP.sub(" ", text)))


def _action(move: re.Match[str] | None) -> int:
    if move is None:
        return UNREADABLE
    return DRAW if move[1] is None else _COLUMNS.get(move[1], UNREADABLE)


def _one_move(words: str) -> int:
    return _action(_ONE_MOVE.fullmatch(words))


def _unless_another(action: int, text: str) -> int:
    """Return the action, unless the text names another move."""
    named = _NAMED.finditer(_words(text))
    return action if all(_action(move) == action for move in named) else UNREADABLE
