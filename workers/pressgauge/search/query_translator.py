"""Translates a query to the server's Query DSL. User input becomes only values in it, never keys or syntax."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from difflib import get_close_matches
from typing import Any

import regex
from lark import Token, Tree

from pressgauge.search import term_queries
from pressgauge.search.mappings import COUNT_FIELDS, KEYWORD_FIELDS, TEXT_FIELDS
from pressgauge.search.query_parser import (
    MAX_DEPTH,
    MAX_TERMS,
    build_query_error,
    get_token_text,
    parse_query,
)
from pressgauge.search.term_queries import QueryClause

_RANGE_FIELDS = ["day", *COUNT_FIELDS]
_QUERY_FIELDS = [*KEYWORD_FIELDS, *TEXT_FIELDS, *_RANGE_FIELDS]
_ALTERNATE_FIELDS = {"topic": ["topic_id"]}  # `topic:` matches a name or an id
_RANGE_OPERATORS = {">": "gt", ">=": "gte", "<": "lt", "<=": "lte"}
_OCCURRENCE_TYPES = {"disjunction": "should", "conjunction": "must", "negation": "must_not"}
_MIN_PREFIX_LENGTH = 2
_MAX_TERM_LENGTH = 500
_MAX_PREFIX_LENGTH = 100
_MAX_COUNT = 10**18
_find_searchable_character = regex.compile(r"[\p{L}\p{N}\p{Emoji_Presentation}]").search


def translate_query(query: str, score_names: Sequence[str], languages: Sequence[str] = ()) -> QueryClause:
    """Return the clause for `query`, which may refer to `score_names`. Its words are lemmatized in `languages`.

    Raise UserError if `query` is invalid.
    """
    if not query.strip():
        return {"match_all": {}}
    translator = _QueryTranslator(score_names, languages, terms=[])
    return translator.translate_node(parse_query(query), field=None, depth=0) or {"match_none": {}}


def list_field_conditions(query: str, score_names: Sequence[str]) -> list[tuple[str, str]]:
    """Return (field, raw value) for each condition on a field in `query`. The field of a score is `scores.NAME`."""
    translator = _QueryTranslator(score_names, languages=(), terms=[])
    if query.strip():
        translator.translate_node(parse_query(query), field=None, depth=0)
    return [(field, value) for field, value in translator.terms if field]


def get_score_field(score_name: str) -> str:
    """Return how a query refers to `score_name`: by that name, or as `scores.NAME` if a field has the same name."""
    return f"scores.{score_name}" if score_name in _QUERY_FIELDS else score_name


@dataclass
class _QueryTranslator:
    """Translates one syntax tree, and records each (field, text) that it visits in `terms`."""

    score_names: Sequence[str]
    languages: Sequence[str]
    terms: list[tuple[str | None, str]]

    def translate_node(self, node: Tree[Token] | Token, field: str | None, depth: int) -> QueryClause | None:
        """Return the clause for `node`, or None if it is only punctuation, which is not indexed.

        `field` is the enclosing field, as in `field: (a OR b)`, and `depth` is the nesting level.
        """
        if isinstance(node, Token):
            self._record_term(field, node)
            return _translate_term(node, field, self.languages)
        if depth >= MAX_DEPTH:
            raise build_query_error(
                _get_first_token(node), f"it is nested over {MAX_DEPTH} deep", "use fewer brackets."
            )
        if node.data == "field":
            return self._translate_field(node, field, depth)
        children = node.children[1:] if node.data == "negation" else node.children
        clauses = [clause for child in children if (clause := self.translate_node(child, field, depth + 1))]
        return {"bool": {_OCCURRENCE_TYPES[node.data]: clauses}} if clauses else None

    def _translate_field(self, node: Tree[Token], outer_field: str | None, depth: int) -> QueryClause | None:
        field_token = _get_first_token(node)
        value_node = node.children[1]
        if outer_field:
            raise build_query_error(
                field_token,
                f"{field_token.value!r} is nested inside {outer_field}: (…)",
                "close the bracket before it.",
            )
        raw_name = field_token.rstrip(":<>=")
        field = self._resolve_field(field_token, raw_name.strip())
        operator = field_token[len(raw_name) :]
        if operator not in _RANGE_OPERATORS:
            return self.translate_node(value_node, field, depth + 1)
        if field in KEYWORD_FIELDS or field in TEXT_FIELDS:
            raise build_query_error(field_token, f"{field} has no order", f'write {field}: "a value".')
        if not isinstance(value_node, Token):
            raise build_query_error(
                field_token, f"{operator} takes one value", "remove the brackets after it."
            )
        self._record_term(field, value_node)
        return {"range": {field: {_RANGE_OPERATORS[operator]: _parse_range_value(value_node, field)}}}

    def _resolve_field(self, field_token: Token, raw_name: str) -> str:
        """Return the index field that `raw_name` refers to. A field takes precedence over a score of its name."""
        score_fields = {name: f"scores.{name}" for name in self.score_names}
        fields_by_name = score_fields | {field: field for field in (*score_fields.values(), *_QUERY_FIELDS)}
        if field := fields_by_name.get(raw_name) or fields_by_name.get(raw_name.lower()):
            return field
        if similar_names := get_close_matches(raw_name.lower(), fields_by_name, n=1, cutoff=0.7):
            hint = f"did you mean {similar_names[0]!r}?"
        else:
            common_names = ", ".join([*KEYWORD_FIELDS[:5], "day", *self.score_names[:10]])
            hint = f"put it in quotes to look for it, or use {common_names}."
        raise build_query_error(field_token, f"there is no field or score {raw_name[:60]!r}", hint)

    def _record_term(self, field: str | None, token: Token) -> None:
        self.terms.append((field, get_token_text(token)))
        if len(self.terms) > MAX_TERMS:
            raise build_query_error(token, f"it passes {MAX_TERMS} words and conditions", "split it in two.")
        if len(token) > _MAX_TERM_LENGTH:
            raise build_query_error(token, f"one term has over {_MAX_TERM_LENGTH} characters", "shorten it.")


def _translate_term(token: Token, field: str | None, languages: Sequence[str]) -> QueryClause | None:
    text = get_token_text(token)
    if token == "*":
        return {"exists": {"field": field}} if field else {"match_all": {}}
    if field is None or field in TEXT_FIELDS:
        if not _find_searchable_character(text):
            return None
        if token.type == "WORD" and re.match(r"[-–−]\d", text):  # a minus sign is not indexed
            raise build_query_error(
                token, f"{text[:60]!r} can be read two ways", f"write NOT {text[1:60]}, or put it in quotes."
            )
        if prefix := _parse_prefix(token):
            return term_queries.build_prefix_clause(prefix, field)
        return term_queries.build_phrase_clause(text, field, languages)
    if field in KEYWORD_FIELDS:
        prefix = _parse_prefix(token)
        query_type = "prefix" if prefix else "term"
        # With `case_insensitive`, an empty value would match nothing.
        parameters = {"value": prefix or text, **({"case_insensitive": True} if text else {})}
        alternatives = [
            {query_type: {name: parameters}} for name in (field, *_ALTERNATE_FIELDS.get(field, ()))
        ]
        # As a filter, so that a rare value, such as a small outlet, does not raise relevance.
        return {"bool": {"filter": {"bool": {"should": alternatives}}}}
    if field in _RANGE_FIELDS:
        return {"term": {field: _parse_range_value(token, field)}}
    raise build_query_error(
        token, "a score is hardly ever one exact number", f"write {field} >= 0.7, or use <."
    )


def _parse_prefix(token: Token) -> str | None:
    """Return the text before the trailing * of `token`, or None if it is not a wildcard."""
    if token.type != "WORD" or "*" not in token:
        return None
    prefix = token.rstrip("*")
    if "*" in prefix:
        raise build_query_error(
            token, "* can only end a word", "write it as corrupt*, or put the word in quotes."
        )
    if not _MIN_PREFIX_LENGTH <= len(prefix) <= _MAX_PREFIX_LENGTH:
        raise build_query_error(
            token,
            f"* needs {_MIN_PREFIX_LENGTH} to {_MAX_PREFIX_LENGTH} letters before it",
            "write it as corrupt*.",
        )
    return prefix


def _parse_range_value(token: Token, field: str) -> Any:
    """Parse `token` as an ISO date, a count or a score, depending on `field`."""
    text = get_token_text(token)
    if field == "day":
        try:
            return date.fromisoformat(text).isoformat()
        except ValueError:
            raise build_query_error(token, f"{text[:60]!r} is not a day", "write it as 2017-03-28.") from None
    number = float(text) if re.fullmatch(r"[0-9]*\.?[0-9]+", text) else math.nan
    if field in COUNT_FIELDS:
        if not (number.is_integer() and number < _MAX_COUNT):
            raise build_query_error(token, f"{text[:60]!r} is not a count", "write an integer, as 1000.")
        return int(number)
    if not 0 <= number <= 1:
        raise build_query_error(token, f"{text[:60]!r} is not a score", "write a number from 0 to 1, as 0.7.")
    return number


def _get_first_token(node: Tree[Token] | Token) -> Token:
    while not isinstance(node, Token):
        node = node.children[0]
    return node
