"""The lemma stream: a text's lowercase content lemmas in order, separated by single spaces.

"Fires spread in Los Angeles. Two died" becomes "fire spread , los angeles . die". The two separator
tokens keep enough of the text's structure to find phrases and repeated sentences without parsing it again.
A separator occurs only between two lemmas, and no lemma contains one.
"""

SENTENCE_END = "."  # the end of a sentence or a line
GAP = ","  # replaces stop words, numbers and punctuation
SEPARATOR_TOKENS = frozenset({SENTENCE_END, GAP})
