"""Detection of a notice (a consent page, a maintenance page, a paywall) from the URLs that a site shows it under."""

from collections.abc import Container, Sequence
from dataclasses import dataclass

from more_itertools import map_reduce

from pressgauge.articles import Article, normalize_url
from pressgauge.text.aliases import get_page_key, is_named_in_url
from pressgauge.text.revisions import CopyKind, are_similar_titles, classify_copy, is_stub_of

# Counts of pages with different keys. An article may have two, such as a number and then a slug.
_MIN_PAGE_COUNT = 3
_MIN_DATED_PAGE_COUNT = 4  # for a text whose page states one publication day


@dataclass(frozen=True, slots=True)
class Observation:
    """A request for `url` gave `article`."""

    url: str
    article: Article

    @property
    def is_redirect(self) -> bool:
        """Whether `article` came from another URL than `url`."""
        return normalize_url(self.url) != normalize_url(self.article.url or "")


def is_notice(observations: Sequence[Observation]) -> bool:
    """Return whether `observations` of one site, which share a text or a redirect target, show a notice.

    A moved article keeps its slug or its date. A recurring brief has one page a day, which states its date or is named
    in its URL. A notice appears under unrelated URLs, with no date of its own or under each page's own headline.
    """
    pages = list({get_page_key(observation.url): observation for observation in observations}.values())
    if _has_many_headlines([page.article for page in pages]):
        return True
    unexpected_articles = [
        page.article for page in pages if not is_named_in_url(page.article.title, page.url)
    ]
    dated_articles = [article for article in unexpected_articles if article.has_page_date]
    undated_articles = [article for article in unexpected_articles if not article.has_page_date]
    if any(len(group) >= _MIN_DATED_PAGE_COUNT for group in _group_by_day(dated_articles)):
        return True
    # A feed that gives two pages different dates lists two articles.
    feed_dates = {article.published_at for article in undated_articles if article.date_from == "feed"}
    return len(undated_articles) >= _MIN_PAGE_COUNT or len(feed_dates) > 1


def find_real_articles(observations: Sequence[Observation]) -> list[Article]:
    """Return the articles among the `observations` of a notice that are real, and only stand in for the other pages.

    Such an article is a redirect target that the site lists itself or that states its date, or it is named in its URL.
    """
    listed_urls = {item.article.normalized_url for item in observations if not item.is_redirect}
    has_one_title = len({item.article.title for item in observations}) == 1
    return [
        item.article
        for item in observations
        if (
            item.article.has_page_date or item.article.normalized_url in listed_urls
            if item.is_redirect
            else has_one_title and is_named_in_url(item.article.title, item.url)
        )
    ]


def choose_best_revision(copies: Sequence[Article], shared_texts: Container[str]) -> Article:
    """Return the last of an article's `copies`, oldest first, that was not a worse copy of the best one before it.

    An unrelated text is worse if it is a stub, if it is in `shared_texts`, which other URLs have had too, or if only
    the earlier title is named in the URL. Otherwise the earlier text may have been the notice.
    """
    best = copies[0]
    for copy in copies[1:]:
        kind = classify_copy(best, copy)
        url = copy.url or ""
        is_suspect = (
            copy.text in shared_texts
            or (
                is_stub_of(copy.text, best.text)
                and not (best.text in shared_texts and is_named_in_url(copy.title, url))
            )
            or (is_named_in_url(best.title, url) and not is_named_in_url(copy.title, url))
        )
        if kind is CopyKind.REVISION or (kind is not CopyKind.EXCERPT and not is_suspect):
            best = copy
    return best


def _has_many_headlines(articles: Sequence[Article]) -> bool:
    """A brief's titles may differ too, but they are similar, and there is one a day."""
    articles = list({article.title: article for article in articles}.values())
    if len(articles) < _MIN_PAGE_COUNT:
        return False
    dissimilar_count = sum(
        not are_similar_titles(articles[0].title, article.title) for article in articles[1:]
    )
    return dissimilar_count >= _MIN_PAGE_COUNT - 1 or any(
        len(group) >= _MIN_PAGE_COUNT for group in _group_by_day(articles)
    )


def _group_by_day(articles: Sequence[Article]) -> list[list[Article]]:
    return list(
        map_reduce(articles, lambda article: article.published_at and article.published_at.date()).values()
    )
