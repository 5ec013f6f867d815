"""Detection of teasers that no markup declares: short texts that end in their site's subscription offer."""

from collections.abc import Sequence

from more_itertools import map_reduce

from pressgauge.articles import Article
from pressgauge.text.revisions import MAX_STUB_LENGTH

_MIN_TEASER_COUNT = 2  # with different titles
_MIN_OFFER_LENGTH = 40  # characters; a shorter last paragraph is a byline or a credit


def may_be_teaser(article: Article) -> bool:
    """Return whether `article` is short, and has a last paragraph that could be an offer."""
    return len(article.text) <= MAX_STUB_LENGTH and len(_get_last_paragraph(article)) >= _MIN_OFFER_LENGTH


def find_teasers(articles: Sequence[Article]) -> list[Article]:
    """Return those of one site's `articles` that end in a paragraph that only short texts share.

    A paragraph that also ends a full text is the site's footer, and no evidence.
    """
    groups = map_reduce(articles, _get_last_paragraph).values()
    return [
        article
        for group in groups
        if all(map(may_be_teaser, group)) and _count_distinct_stories(group) >= _MIN_TEASER_COUNT
        for article in group
    ]


def _count_distinct_stories(articles: Sequence[Article]) -> int:
    return min(len({article.title for article in articles}), len({article.text for article in articles}))


def _get_last_paragraph(article: Article) -> str:
    body, _, last_paragraph = article.text.rpartition("\n")
    return last_paragraph if body else ""
