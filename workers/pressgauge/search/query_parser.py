"""Parses search queries and reports their syntax errors. The grammar follows Kibana's KQL."""

import re
from functools import cache

from lark import Lark, Token, Tree, UnexpectedCharacters, UnexpectedToken

from pressgauge.config.saved_searches import MAX_QUERY_LENGTH
from pressgauge.errors import UserError

MAX_TERMS = 100
MAX_DEPTH = 20

# Anything but an operator, a bracket, a quotation or a field name is a word, so other punctuation is plain text.
_GRAMMAR = r"""
    ?disjunction: conjunction (_OR conjunction)*
    ?conjunction: operand (_AND? operand)*
    ?operand: NOT operand -> negation
        | FIELD value -> field
        | value
    ?value: WORD | PHRASE | _OPEN disjunction _CLOSE

    _OR.3: /(or|\|\|?)(?![^\s()"“«])/i
    _AND.3: /(and|&&)(?![^\s()"“«])/i
    NOT.3: /not(?![^\s()"“«])|(-|(?<![^\s(])[–−])(?=[^\W\d]|[#@"“«(])/i
    FIELD.2: /[^\W\d]\w*(\.\w+)?\s*(:(?!\/\/)|[<>]=?|=)/
    PHRASE: /["“]([^"”\\]|\\.)*["”]|«[^»]*»/s
    WORD: /[^\s()"“«]+/
    _OPEN: "("
    _CLOSE: ")"
    %ignore /\s+/
"""
_SURROGATE_PATTERN = re.compile("[\ud800-\udfff]")  # Python decodes invalid UTF-8 arguments to surrogates


def parse_query(query: str) -> Tree[Token] | Token:
    """Return the syntax tree of `query`. Raise UserError if it is too long or has a syntax error.

    A token is a WORD or a PHRASE. A tree is a `disjunction`, `conjunction`, `negation` or `field`.
    """
    if len(query) > MAX_QUERY_LENGTH:
        raise UserError(f"The query has {len(query):,} characters; shorten it to {MAX_QUERY_LENGTH:,}.")
    if surrogate := _SURROGATE_PATTERN.search(query):
        raise build_query_error(surrogate.start(), "this is not UTF-8", "check the terminal's encoding.")
    try:
        return _get_parser().parse(query)
    except UnexpectedCharacters as error:
        raise build_query_error(
            error.pos_in_stream, "this quotation mark is never closed", "close it."
        ) from None
    except UnexpectedToken as error:
        raise _build_unexpected_token_error(query, error) from None


def build_query_error(position: Token | int | None, cause: str, hint: str) -> UserError:
    """Return an error that states `cause` and `hint` at `position`, which is a token or a 0-based offset."""
    offset = position.start_pos if isinstance(position, Token) else position
    return UserError(f"In the query at character {(offset or 0) + 1}, {cause}; {hint}")


def get_token_text(token: Token) -> str:
    """Return the text of `token`, without the quotes and escapes of a phrase."""
    return re.sub(r"\\(.)", r"\1", token[1:-1]) if token.type == "PHRASE" else str(token)


def _build_unexpected_token_error(query: str, error: UnexpectedToken) -> UserError:
    token = error.token
    open_brackets = [value for value in error.interactive_parser.parser_state.value_stack if value == "("]
    if token.type == "$END":
        last_token_text = query[token.start_pos : token.end_pos].strip()
        if open_brackets and error.interactive_parser.accepts() >= {"_CLOSE"}:
            return build_query_error(
                open_brackets[-1], "this bracket is never closed", "add a ) where the group ends."
            )
        return build_query_error(
            token, f"nothing follows {last_token_text!r}", "finish it, or put it in quotes to look for it."
        )
    if token.type == "_CLOSE":
        if open_brackets:
            return build_query_error(token, "something is missing before this bracket", "add a word there.")
        return build_query_error(token, "this bracket was never opened", "remove it, or add a ( before it.")
    return build_query_error(
        token, f"{token.value!r} is out of place", "remove it, or put it in quotes to look for it."
    )


@cache
def _get_parser() -> Lark:
    # Unlike that of `re`, the \w of the `regex` module matches Thai vowel marks.
    return Lark(_GRAMMAR, start="disjunction", parser="lalr", lexer="basic", regex=True)
