"""Evaluation of a source's extraction rules, which are CSS or XPath selectors."""

from copy import deepcopy
from dataclasses import dataclass
from zoneinfo import ZoneInfo

from lxml.etree import XPathError
from lxml.html import HtmlElement

from pressgauge.config.extraction_rules import ExtractionRules, compile_selector
from pressgauge.extraction.blocks import build_layout
from pressgauge.extraction.date_extraction import normalize_date_text
from pressgauge.extraction.metadata import get_element_text, normalize_whitespace
from pressgauge.outcomes import OutcomeCode
from pressgauge.parsing.publication_dates import PublicationDate, parse_first_date
from pressgauge.parsing.scalars import find_count

_MAX_MATCHES = 20


@dataclass(frozen=True, slots=True)
class RuleMatches:
    """The value that each rule selected. It is None or empty if the rule is not set or matches nothing."""

    title: str | None
    body: str | None
    date: PublicationDate | None
    section: str | None
    views: int | None
    comments: int | None

    def find_rule_error(self, rules: ExtractionRules) -> OutcomeCode | None:
        """Return the code for the first of the body, title and date `rules` that matched nothing, or None.

        The other rules are not checked, because a valid article may lack a section or a counter.
        """
        if rules.body and not self.body:
            return OutcomeCode.BODY_RULE_UNMATCHED
        if rules.title and not self.title:
            return OutcomeCode.TITLE_RULE_UNMATCHED
        if rules.date and not self.date:
            return OutcomeCode.DATE_RULE_UNMATCHED
        return None


def apply_rules(tree: HtmlElement, rules: ExtractionRules, language: str, zone: ZoneInfo) -> RuleMatches:
    """Return what `rules` select in `tree`. A date is read in `language`, and in `zone` if it has no UTC offset."""
    date_texts = (
        normalize_date_text(text, language) for text in _select_values(tree, rules.date, "datetime")
    )
    return RuleMatches(
        next(iter(_select_values(tree, rules.title)), None),
        _join_body_text(_evaluate_selector(tree, rules.body)),
        parse_first_date(date_texts, zone, "rule"),
        next(iter(_select_values(tree, rules.section)), None),
        _select_count(tree, rules.views),
        _select_count(tree, rules.comments),
    )


def _evaluate_selector(tree: HtmlElement, selector: str | None) -> list[HtmlElement | str]:
    try:
        result = compile_selector(selector)(tree) if selector else []
    except XPathError:  # an unknown function inside a predicate fails only when the predicate is evaluated
        return []
    return result if isinstance(result, list) else [str(result)]


def _select_values(tree: HtmlElement, selector: str | None, attribute: str = "content") -> list[str]:
    values = (
        match
        if isinstance(match, str)
        else match.get(attribute) or match.get("content") or get_element_text(match)
        for match in _evaluate_selector(tree, selector)[:_MAX_MATCHES]
    )
    return list(filter(None, map(normalize_whitespace, values)))


def _select_count(tree: HtmlElement, selector: str | None) -> int | None:
    counts = map(find_count, _select_values(tree, selector))
    return next((count for count in counts if count is not None), None)


def _join_body_text(matches: list[HtmlElement | str]) -> str:
    """Return the text of `matches`, one block per line. An element inside an earlier match is not repeated."""
    lines: list[str] = []
    included_elements: set[HtmlElement] = set()
    for match in matches:
        if isinstance(match, str):
            lines.append(normalize_whitespace(match))
        elif included_elements.isdisjoint(match.iterancestors()):
            included_elements.add(match)
            subtree = deepcopy(match)  # `build_layout` modifies its tree
            subtree.tail = None
            lines.extend(block.text for block in build_layout(subtree).blocks)
    return "\n".join(filter(None, lines))
