"""Builds clauses that match a word or phrase in any inflection, by the server's stems and by Pressgauge's lemmas."""

import re
from bisect import bisect_left
from collections.abc import Sequence
from functools import cache
from typing import Any

import langcodes
import lazy_loader
import regex
import Stemmer

from pressgauge.search.mappings import LEMMAS_FIELD, TEXT_FIELDS, THAI_FIELDS
from pressgauge.text.lemmas import is_installed, lemmatize
from pressgauge.text.streams import SEPARATOR_TOKENS

simplemma = lazy_loader.load("simplemma")

type QueryClause = dict[str, Any]

_MAX_LANGUAGES_PER_TERM = 2  # each loads a dictionary, and counts toward the server's limit of 1,024 clauses
_THAI_PATTERN = regex.compile(r"\p{Thai}")
_match_letters_only = regex.compile(r"[\p{L}\p{M}\s]+").fullmatch
_SCRIPT_ALIASES = {"Kore": "Hang", "Jpan": "Hani", "Hans": "Hani", "Hant": "Hani"}


def build_phrase_clause(phrase: str, field: str | None, languages: Sequence[str]) -> QueryClause:
    """Return a clause that matches `phrase` in the text field `field`, or in any text field if that is None.

    Without `field`, it also matches the lemmas of `phrase` in the first few `languages` that use its script.
    """
    boosted_fields = [
        f"{name}^2" if name.startswith("title") else name for name in _select_text_fields(phrase, field)
    ]
    stem_clause = {"multi_match": {"query": phrase, "type": "phrase", "fields": boosted_fields}}
    if field or not _match_letters_only(phrase):
        return stem_clause
    script_languages = [
        language for language in languages if _compile_script_pattern(language).search(phrase)
    ]
    lemma_clauses = [
        clause
        for language in script_languages[:_MAX_LANGUAGES_PER_TERM]
        if (clause := _build_lemma_clause(phrase, language))
    ]
    return {"dis_max": {"queries": [stem_clause, *lemma_clauses]}} if lemma_clauses else stem_clause


def build_prefix_clause(prefix: str, field: str | None) -> QueryClause:
    """Return a clause that matches words starting with `prefix` in `field`, or in any text field if that is None.

    The server splits `anti-corr` at the hyphen, so only the last part is matched as a prefix.
    """
    *leading_words, last_part = re.split(r"[-/]", prefix)
    text_fields = _select_text_fields(last_part, field)
    alternatives = [build_phrase_clause(last_part, field, ())]  # for scripts that are indexed as bigrams
    alternatives += [{"prefix": {name: last_part.lower()}} for name in text_fields]
    if words := _list_words_with_shorter_stem(last_part.lower()):
        alternatives.append({"multi_match": {"query": " ".join(words), "fields": text_fields}})
    last_part_clause = {"bool": {"should": alternatives}}
    if not any(leading_words):
        return last_part_clause
    return {"bool": {"must": [build_phrase_clause(" ".join(leading_words), field, ()), last_part_clause]}}


def _list_words_with_shorter_stem(prefix: str) -> list[str]:
    """Return English words that start with `prefix` while their stems do not, as "government" for governm*."""
    stem_word = Stemmer.Stemmer("porter").stemWord
    dictionary = _load_english_words()
    words = dictionary[bisect_left(dictionary, prefix) : bisect_left(dictionary, prefix + "~")]
    return list({stem_word(word): word for word in words if not stem_word(word).startswith(prefix)}.values())


@cache
def _load_english_words() -> list[str]:
    return sorted(filter(str.isalpha, simplemma.strategies.DefaultDictionaryFactory().get_dictionary("en")))


def _select_text_fields(phrase: str, field: str | None) -> list[str]:
    """Return `field` or all text fields, replaced by their Thai copies if `phrase` has Thai letters."""
    return [
        THAI_FIELDS[name] if _THAI_PATTERN.search(phrase) else name
        for name in ([field] if field else TEXT_FIELDS)
    ]


def _build_lemma_clause(phrase: str, language: str) -> QueryClause | None:
    if not is_installed(language):
        return None
    lemmas = lemmatize([phrase], language)[0].split()
    # Lemmatization drops stop words, and the rest of the phrase would match too many articles.
    if len(lemmas) < len(phrase.split()) or SEPARATOR_TOKENS.intersection(lemmas):
        return None
    return {
        "bool": {
            "must": {"match_phrase": {LEMMAS_FIELD: " ".join(lemmas)}},
            "filter": {"term": {"language": language}},
        }
    }


@cache
def _compile_script_pattern(language: str) -> regex.Pattern[str]:
    """Return a pattern for a letter in the script of `language`, or one that never matches if that is unknown."""
    try:
        script = langcodes.get(language).maximize().script or "Latn"
        return regex.compile(rf"\p{{Script={_SCRIPT_ALIASES.get(script, script)}}}")
    except ValueError, regex.error:  # an imported file may have any language code
        return regex.compile("(?!)")
