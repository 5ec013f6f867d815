"""Russian lemmas and parts of speech, from pymorphy3."""

import struct
from functools import cache, lru_cache

import dawg  # type: ignore[import-not-found]
import pymorphy3

from pressgauge.text import stop_words
from pressgauge.text.language import Language, Part
from pressgauge.text.streams import GAP

_STOP_WORDS = stop_words.load_stop_words("ru") | stop_words.load_stop_words("en")
_PART_OF_SPEECH_BY_GRAMMEME = {
    **dict.fromkeys(("Name", "Surn", "Geox", "Orgn", "Trad", "LATN", "UNKN"), Part.PROPER_NOUN),
    "NOUN": Part.NOUN,
    **dict.fromkeys(("VERB", "INFN", "PRTF", "PRTS", "GRND"), Part.VERB),
    **dict.fromkeys(("ADJF", "ADJS"), Part.ADJECTIVE),
}
# Pronouns and ordinals that decline as adjectives, and patronymics.
_NON_CONTENT_GRAMMEMES = {"Apro", "Anum", "Patr"}
# The dictionary's choice for these is the rarer one in news.
_LEMMA_OVERRIDES = {"тенг": "тенге", "тенга": "тенге", "деньга": "деньги", "снимка": "снимок"}
_STRESS_MARK = "\u0301"
_analyzer = pymorphy3.MorphAnalyzer(result_type=None)
_dictionary = _analyzer.dictionary
# The same words as `_dictionary.words`, but their forms stay as bytes, which halves the lookup time.
_look_up_entries = dawg.BytesDAWG().load(f"{_dictionary.path}/words.dawg").similar_item_values
_FORM_STRUCT = struct.Struct(_dictionary.words.DATA_FORMAT)

_SuffixRule = tuple[int | None, str]  # the lemma is word[:stem_end] + ending
_IDENTITY_RULE = (None, "")
_DROP_WORD_RULE = (0, GAP)
_MIN_GUESSED_WORD_LENGTH = 4
_MAX_ENDING_LENGTH = 5


class Russian(Language):
    """The Russian analyzer. Its lemmas spell ё as е."""

    abbreviations = frozenset(
        {"тыс", "млн", "млрд", "руб", "долл", "ул", "им", "гг", "кв", "ст", "св", "прим"}
    )

    def lemmas(self, word: str) -> str:
        """Return the lemma of `word`, preferring a surname for a capitalized word that ends like one."""
        lemma = _lemmatize_word(word.lower().replace(_STRESS_MARK, ""))
        if word.endswith(("ов", "ев")) and word.istitle() and not lemma.endswith("в") and lemma != GAP:
            return (_find_surname_lemma(word) or lemma).replace("ё", "е")
        return lemma

    def part_of_speech(self, lemma: str) -> Part:
        """Return the part of speech of the likeliest parse of `lemma`, preferring one where it is the lemma."""
        parses = _analyzer.parse(lemma)
        tag = min(parses, key=lambda parse: parse[2].replace("ё", "е") != lemma)[1]
        return next(
            (part for grammeme, part in _PART_OF_SPEECH_BY_GRAMMEME.items() if grammeme in tag.grammemes),
            Part.OTHER,
        )


@lru_cache(maxsize=300_000)  # a word recurs with different capitalization
def _lemmatize_word(word: str) -> str:
    if len(word) < 2:
        return GAP
    lemma = word if word.isascii() else _compute_normal_form(word).replace("ё", "е")
    return GAP if lemma in _STOP_WORDS else _LEMMA_OVERRIDES.get(lemma, lemma)


def _compute_normal_form(word: str) -> str:
    """Return the lemma of `word` directly from pymorphy3's dictionary. Only ambiguous words get its slow full parse."""
    # One list of forms for each spelling, with е or ё.
    entries = _look_up_entries(word, _analyzer.char_substitutes)
    if len(entries) == 1 and (rule := _find_unique_suffix_rule(*entries[0])):
        stem_end, ending = rule
        return word[:stem_end] + ending
    if entries:
        return _choose_likeliest_lemma(word)
    head, hyphen, tail = word.rpartition("-")
    if hyphen:
        return word if (lemma := _lemmatize_word(tail)) == GAP else f"{head}-{lemma}"
    if len(word) < _MIN_GUESSED_WORD_LENGTH:
        return word
    stem_end, ending = _guess_suffix_rule(word[1:][-_MAX_ENDING_LENGTH:])
    return word[:stem_end] + ending


@cache
def _find_unique_suffix_rule(*forms: bytes) -> _SuffixRule | None:
    """Return the suffix rule that all of the serialized `forms` share, or None."""
    rules = {_find_suffix_rule(*_FORM_STRUCT.unpack(form)) for form in forms}
    return rules.pop() if len(rules) == 1 else None


@lru_cache(maxsize=100_000)
def _guess_suffix_rule(ending: str) -> _SuffixRule:
    """Return the rule of most known words with `ending`, or else with the longest known suffix of `ending`."""
    votes: dict[_SuffixRule, int] = {_IDENTITY_RULE: 0}
    for word_count, paradigm_id, form_index in _dictionary.prediction_suffixes_dawgs[0].get(ending) or ():
        if (rule := _find_suffix_rule(paradigm_id, form_index)) and rule != _DROP_WORD_RULE:
            votes[rule] = votes.get(rule, 0) + word_count
    if any(votes.values()):
        return max(votes, key=votes.__getitem__)
    return _guess_suffix_rule(ending[1:]) if len(ending) > 1 else _IDENTITY_RULE


@cache
def _find_suffix_rule(paradigm_id: int, form_index: int) -> _SuffixRule | None:
    """Return the rule that turns a paradigm's form into its lemma, or None if a prefix changes too ("наилучший")."""
    if not _is_content_word(_dictionary.build_tag_info(paradigm_id, form_index).grammemes):
        return _DROP_WORD_RULE
    paradigm = _dictionary.paradigms[paradigm_id]  # all the suffixes, then the tags, then the prefixes
    if paradigm[len(paradigm) // 3 * 2 + form_index]:
        return None
    suffix, ending = _dictionary.suffixes[paradigm[form_index]], _dictionary.suffixes[paradigm[0]]
    while suffix and suffix[0] == ending[:1]:  # so that equivalent rules of different paradigms compare equal
        suffix, ending = suffix[1:], ending[1:]
    return -len(suffix) or None, ending


def _find_surname_lemma(word: str) -> str | None:
    """Return the lemma of `word` as a surname, or None. Only capitalization separates "Песков" from "of sands"."""
    return next((lemma for _, tag, lemma, *_ in _analyzer.parse(word) if "Surn" in tag.grammemes), None)


def _choose_likeliest_lemma(word: str) -> str:
    # Imperatives are rare in news: "нашли" is "found", not "send!".
    _, tag, lemma, *_ = min(_analyzer.parse(word), key=lambda parse: "impr" in parse[1].grammemes)
    return lemma if _is_content_word(tag.grammemes) else GAP


@cache
def _is_content_word(grammemes: frozenset[str]) -> bool:
    return grammemes.isdisjoint(_NON_CONTENT_GRAMMEMES) and not grammemes.isdisjoint(
        _PART_OF_SPEECH_BY_GRAMMEME
    )
