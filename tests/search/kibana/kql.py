"""Translates the subset of KQL that the dashboards and the manual use to Query DSL, as Kibana does."""

import re

_TOKEN_PATTERN = re.compile(r'"[^"]*"|[<>]=?|[():]|[^\s()<>:"]+')
_RANGE_OPERATORS = {">": "gt", ">=": "gte", "<": "lt", "<=": "lte"}


def translate_kql(text, field_types):
    """Return the query for the KQL `text`. Fail on a field that is not in `field_types`, or has an unsuitable type."""
    tokens = _TOKEN_PATTERN.findall(text)

    def accept_token(expected):
        return tokens and tokens[0].lower() == expected and tokens.pop(0)

    def parse_disjunction(field):
        clauses = [parse_conjunction(field)]
        while accept_token("or"):
            clauses.append(parse_conjunction(field))
        return {"bool": {"should": clauses, "minimum_should_match": 1}}

    def parse_conjunction(field):
        clauses = [parse_operand(field)]
        while accept_token("and"):
            clauses.append(parse_operand(field))
        return {"bool": {"filter": clauses}}

    def parse_operand(field):
        if accept_token("not"):
            return {"bool": {"must_not": parse_operand(field)}}
        if accept_token("("):
            clause = parse_disjunction(field)
            assert accept_token(")"), text
            return clause
        word = tokens.pop(0)
        if field or not tokens or tokens[0] not in (":", *_RANGE_OPERATORS):
            return _build_match_query(field, word)
        assert word in field_types, f"no field {word}"
        if accept_token(":"):
            return parse_operand(word)
        assert field_types[word] in ("long", "double", "date"), f"{word} has no order"
        return {"range": {word: {_RANGE_OPERATORS[tokens.pop(0)]: tokens.pop(0).strip('"')}}}

    query = parse_disjunction(None) if tokens else {"match_all": {}}
    assert not tokens, text
    return query


def _build_match_query(field, value):
    is_phrase = value.startswith('"')
    unquoted_value = value.strip('"')
    if not field:
        return {
            "multi_match": {
                "query": unquoted_value,
                "type": "phrase" if is_phrase else "best_fields",
                "lenient": True,
            }
        }
    if value == "*":
        return {"exists": {"field": field}}
    if "*" in value and not is_phrase:
        return {"query_string": {"fields": [field], "query": value}}
    return {"match_phrase" if is_phrase else "match": {field: unquoted_value}}
