"""Selectors for the parts of an article, for sites on which automatic extraction fails."""

from functools import lru_cache

from cssselect import HTMLTranslator, SelectorError
from lxml.etree import Element, XPath, XPathError
from pydantic import field_validator

from pressgauge.config.base_model import StrictModel


class ExtractionRules(StrictModel):
    """A source's `rules` table. Each value is a CSS selector, or an XPath if it starts with `/` or `(`."""

    title: str | None = None
    body: str | None = None
    date: str | None = None
    section: str | None = None
    views: str | None = None
    comments: str | None = None

    @field_validator("*")
    @classmethod
    def _validate_selector(cls, selector: str | None) -> str | None:
        try:
            if selector is not None:
                compile_selector(selector)(Element("html"))
        except SelectorError, XPathError, ValueError, RecursionError:
            raise ValueError(
                f"{selector!r:.80} is not a selector; write CSS such as div.text, or XPath such as //time/@datetime"
            ) from None
        return selector


@lru_cache(maxsize=1000)
def compile_selector(selector: str) -> XPath:
    """Return `selector`, which is CSS or XPath, as a compiled XPath."""
    is_xpath = selector.lstrip().startswith(("/", "("))
    return XPath(selector if is_xpath else HTMLTranslator().css_to_xpath(selector), smart_strings=False)
