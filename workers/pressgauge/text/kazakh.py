"""A rule-based Kazakh stemmer: no maintained Python library analyzes Kazakh under a permissive license.

It removes case, possession and number suffixes from nouns, and tense suffixes from verbs. There is no dictionary,
so a stem that ends like a suffix may be truncated.
"""

import re

from pressgauge.text import stop_words
from pressgauge.text.language import Language, Part
from pressgauge.text.streams import GAP

_STOP_WORDS = stop_words.load_stop_words("kk") | stop_words.load_stop_words("en")
_MIN_STEM_LENGTH = 3
_SHORT_NOUNS = frozenset({"ел", "үй", "су", "іс", "ән", "ет", "ақ", "ай", "ой", "ат", "ер"})
# Stems whose last letters look like a suffix.
_PROTECTED_STEM_PATTERN = re.compile(
    "(алматы|астана|ақорда|канада|қарағанды|қызылорда|украина|медицина|вакцина|машина|аудан|аймақ|"
    "компания|полиция|әкімдік|облыс|жұмыс|құрылыс|қылмыс|мәселе|мереке|көлік|теңге|экономика|республика|"
    "техника|америка|саясат|отбасы|елбасы|елорда|мұғалім|дәрігер|әскер|қаржы|ғылым|білім|мектеп|есеп|"
    "жақсы|жоғары|алғашқы|арнайы|жергілікті|қорытынды|маңызды|тұрақты|\\w+стан(?!д[ыі][қғ])|"
    "талап|себеп|кітап|жауап|қауіп|тәртіп|кәсіп(?!кер|орын))"
)
_VOWEL_PATTERN = "[аәеиоөұүыіяюэ]"
_VOICELESS_PATTERN = "[кқпстфхцчшщбвгд]"
# Case, possession, then number: outermost first. An ending's form depends on the preceding sound, and checking
# that keeps false matches rare.
_NOUN_ENDING_PATTERNS = [
    re.compile(f"(?:{forms})$")
    for forms in (
        f"(?<=[ыі])н(?:дағы|дегі|да|де|ан|ен|а|е)?|(?<={_VOWEL_PATTERN}|[мнң])н[ыі]ң"
        f"|(?<={_VOWEL_PATTERN})н[ыі]|(?<=[мнң])н[ае]н"
        f"|(?<={_VOICELESS_PATTERN})(?:т[ыі]ң?|т[ае]н?|тағы|тегі|қа|ке|пен)"
        f"|(?<!{_VOICELESS_PATTERN})(?:д[ыі]ң|д[ае]н?|дағы|дегі|ға|ге|[мб]ен)|(?<=[жзйлмнңру])д[ыі]",
        f"(?<={_VOWEL_PATTERN})(?:с[ыі]|[мң][ыі]з)|(?<!{_VOWEL_PATTERN})(?<!ш)[ыі](?:[мң][ыі]з)?",
        f"(?<={_VOWEL_PATTERN}|[йру])л[ае]р|(?<=[жзлмнң])д[ае]р|(?<={_VOICELESS_PATTERN})т[ае]р",
    )
]
_VERB_ENDING_PATTERN = re.compile(
    f"(?:(?:[ае]|й)(?:д[ыі]|т[ыі]н|м[ыі]з)|(?<!{_VOWEL_PATTERN})[ыі]п(?:т[ыі])?|(?<![ыі])[ғқ]ан|[гк]ен|[мбп]ақ)$"
)
_ADJECTIVE_PATTERN = re.compile("[лдт](?:ық|ік)$")
_STEM_OVERRIDES = {"орн": "орын", "халқ": "халық", "ауз": "ауыз", "көрк": "көрік"}
_DEVOICED_CONSONANTS = {"ғ": "қ", "г": "к", "б": "п"}


class Kazakh(Language):
    """The Kazakh analyzer, whose lemmas are stems."""

    abbreviations = frozenset({"млн", "млрд", "трлн", "тг"})

    def lemmas(self, word: str) -> str:
        """Return the stem of `word`, or `GAP` for a stop word."""
        # Often typed as a Latin i.
        word = word.lower().replace("i", "і") if not word.isascii() else word.lower()
        if len(word) < 2 or word in _STOP_WORDS:
            return GAP
        stem = _stem_word(word)
        return GAP if stem in _STOP_WORDS else stem

    def part_of_speech(self, lemma: str) -> Part:
        """Return the part of speech that the ending of `lemma` indicates. The default is a noun."""
        if lemma.endswith("у"):
            return Part.VERB
        return Part.ADJECTIVE if _ADJECTIVE_PATTERN.search(lemma) else Part.NOUN


def _stem_word(word: str) -> str:
    protected_stem = _PROTECTED_STEM_PATTERN.match(word)
    min_length = protected_stem.end() if protected_stem else _MIN_STEM_LENGTH
    if not protected_stem and (tense_ending := _VERB_ENDING_PATTERN.search(word, 2)):
        return word[: tense_ending.start()].rstrip("ыі") + "у"  # the infinitive
    stem = word
    for pattern in _NOUN_ENDING_PATTERNS:
        ending = pattern.search(stem, 2 if stem[:2] in _SHORT_NOUNS and not protected_stem else min_length)
        if ending:
            stem = stem[: ending.start()]
            if ending[0][0] in "ыі":
                stem = stem[:-1] + _DEVOICED_CONSONANTS.get(stem[-1], stem[-1])
    return _STEM_OVERRIDES.get(stem, stem)
