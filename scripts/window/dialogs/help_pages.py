"""What the window says of the rules and the opponents, and its Help pages in pygame_gui's HTML."""

RULE_NOTES = {
    "standard": "A Queen plays on a King, and a 2 on an Ace.",
    "microsoft": "Nothing plays on a King. This is the hardest.",
    "wrap": "Ace and King also play on each other. This is the easiest.",
}

OPPONENTS = {  # each line holds under every rule set
    "random": "No threat: it makes any legal move, and almost never wins.",
    "greedy": "Weak: it plays the leftmost card that fits.",
    "chain": "Fair: it takes the longest run, and wins over twice as often as Beginner.",
    "ppo": "Strong: a trained network, which wins over twice as often as Amateur.",
    "expert": "The strongest: it counts cards and searches, and is hard to beat.",
    "person": "You take turns at this window.",
}

PAGES = {
    "Overview": """\
<b>Golf</b> is a patience for one deck. Seven columns of five cards lie face up, one card starts \
the waste, and the other 16 wait face down in the stock.

Clear the columns onto the waste before the stock runs out. As on a golf course, a low score is a \
good one: each card left in the columns is a stroke.

A game takes a minute or two. Even perfect play wins only about one deal in four.""",
    "How to play": """\
<b>Click a column</b> to play its lowest card onto the waste. It must be one rank above or below \
the waste's top card. Suits never matter. That card is then the one to play on, so runs such as 6, \
7, 8, 7, 6, 5 are possible.

<b>Click the stock</b>, or right-click anywhere, to turn its next card onto the waste. Its counter \
shows how many are left. There is only one pass.

The game ends when the columns are empty, or when the stock is empty and no card plays.""",
    "Rules": """\
The rule sets differ only at the ends of the ranks. Choose one in Options.

<b>Standard:</b> a Queen plays on a King, and a 2 on an Ace.
<b>Strict:</b> nothing plays on a King.
<b>Wraparound:</b> Ace and King also play on each other.

You may turn the stock while a card could be played, unless <b>Forced play</b> is on.

With <b>Winnable deals only</b>, each new deal can be won by someone who knows the stock's order. \
You still have to guess.""",
    "Scoring": """\
<b>Strokes</b> are the cards left in the columns; 0 is a win. <b>Points</b> are 10 for each card \
played, and 100 more for a win.

A <b>round</b> is nine deals. Par is 5 strokes a hole, or 45 in all.

In a <b>race</b>, two players take the same deal. More cards cleared wins; then fewer stock draws; \
then less time. The second player should look away during the first one's turn. In a round or a \
race, the first result of each deal stands.

The <b>Record</b> keeps every game, and one that you leave counts as lost until you finish it. It \
marks help: hints, Undo, a peek at the stock's order, a review before the end, or a repeat of a \
deal that you have seen. Help stays with a deal, so Restart does not clear it.""",
    "Strategy": """\
<b>Plan the whole run</b> before playing its first card. Of two equal cards, take the one that \
uncovers a card which can go next.

<b>Count.</b> Each King needs a Queen before it, and each Ace a 2. Spend those on anything else, \
and the game may be lost at once. For the same reason, the longest run is not always the best one.

<b>Keep the columns even.</b> Seven exposed cards give a new stock card more chances than three do.

<b>Remember the stock.</b> It holds exactly the cards that you have not seen.""",
    "Coach": """\
<b>Hint</b> marks the expert's move and numbers the run that it begins. It gives that move's win \
chance and the next best's, exact late in a game and estimated before. It never uses the stock's \
order.

<b>Can this still be won?</b> and <b>Show a winning line</b> peek at the stock's order. Like \
hints, they count as help in the Record.

<b>Unseen ranks</b> shows a dot for each card that is still in the stock. You could count them \
yourself, so it is not marked as help.""",
    "Review": """\
<b>Review my game</b> works on any game, from its result or from the Record. Its graph is your \
exact win chance before each move: how often perfect play would win from there, without knowing \
the stock's order.

A <b>red</b> drop is what your move gave away. A <b>blue</b> slope is the luck of a draw.

<b>Click the graph</b>, or press <b>Left</b> and <b>Right</b>, to see a position. The best move is \
marked in yellow and, if yours was worse, yours in red.""",
    "Options": """\
<b>Deck</b> chooses the picture on the cards' backs.

<b>Rules</b> and <b>Forced play</b> begin with the next game or with Restart. A round or a race \
keeps its own.

<b>Winnable deals only</b> skips the deals that nobody could win. The Record counts such games \
apart.

<b>Messages</b> says, in the status line, why a move is not allowed. With it off, such a move does \
nothing.

<b>Animations</b> makes the cards glide.""",
    "Commands": """\
<b>1 to 7</b> play that column, and <b>Space</b> turns the stock.
<b>Left, Right</b> and <b>Enter</b> pick a pile and play it.
<b>Backspace</b> undoes a move, and <b>Ctrl+Y</b> redoes it.
<b>H</b>, <b>W</b>, <b>L</b>, <b>U</b> and <b>R</b> are the Coach menu's commands.
<b>F2</b> deals a new game, <b>F3</b> asks for a deal's number, and <b>F5</b> restarts.
<b>F4</b> shows the record. <b>F6</b> begins a round, and <b>F7</b> a race.
<b>F8</b> brings back a game, round or race that you left, or a single game that you restarted.
<b>Ctrl+O</b> and <b>Ctrl+S</b> open and save a board file. <b>Ctrl+Q</b> exits.
<b>F10</b>, or <b>Alt</b> with G, C, O or H, opens a menu.

In a dialog, <b>Tab</b> and the arrows move, <b>Enter</b> confirms, and <b>Escape</b> closes.""",
    "Ranks": """\
From low to high:

<b>A  2  3  4  5  6  7  8  9  10  J  Q  K</b>

A is the Ace, J the Jack, Q the Queen and K the King. A card plays on either of its neighbours in \
this line.

Board files name a card by its rank and suit, with T for 10: <b>TH</b> is the 10 of hearts, and \
<b>AS</b> the Ace of spades. C is clubs, and D is diamonds.""",
}
