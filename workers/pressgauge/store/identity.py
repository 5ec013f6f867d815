"""Assignment of incoming articles to stored ones: by URL, alias or text, and never to replace a better copy."""

from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from pressgauge.articles import Article, hash_strings, list_url_ids, remove_session_id
from pressgauge.outcomes import OutcomeCode
from pressgauge.store import aliases, removal
from pressgauge.store.aliases import Alias, AliasKind
from pressgauge.store.articles import load_articles, merge_articles
from pressgauge.store.database import Database
from pressgauge.text.aliases import compute_content_keys, compute_text_hash, get_page_key, is_alias
from pressgauge.text.revisions import CopyKind, are_related, are_similar_titles, classify_copy

_MAX_ALIAS_CANDIDATES = 20  # per lookup key, so that many rows with one text cost linear time


@dataclass(frozen=True, slots=True)
class Resolution:
    """Where an incoming article belongs, and what of it to save."""

    article_id: str
    article: Article  # without the values that must not replace the stored ones
    code: OutcomeCode = OutcomeCode.STORED  # or WORSE_COPY, or REMOVED
    previous: Article | None = None  # the article that has `article_id` already


class ArticleResolver:
    """Resolves one batch of `articles`, in order. The constructor loads everything stored that they may match.

    `listed_urls` are the URLs that redirected to some of them. `unsaved_articles`, by id, count as stored.
    `match_headlines` also finds articles that were edited when they moved, at a cost that suits small batches.
    """

    def __init__(
        self,
        database: Database,
        articles: Sequence[Article],
        *,
        listed_urls: Sequence[str] = (),
        unsaved_articles: Mapping[str, Article] | None = None,
        match_headlines: bool = False,
    ) -> None:
        self._database = database
        self._match_headlines = match_headlines
        self._articles_by_id: dict[str, Article] = {}
        self._ids_by_lookup_key = defaultdict[Hashable, list[str]](list)
        self._new_aliases: list[Alias] = []
        self._new_blocked_ids: dict[str, str] = {}
        self._text_hashes: dict[str, str] = {}
        self._url_ids: dict[str, list[str]] = {}
        for article in articles:
            if article.url and (normalized_url := article.normalized_url):
                has_session_id = remove_session_id(article.url) != article.url
                # `list_url_ids` would normalize the URL again, which slows an import.
                self._url_ids[article.url] = (
                    list_url_ids(article.url) if has_session_id else [hash_strings("url", normalized_url)]
                )
        own_ids = {own_id for article in articles for own_id in self._list_own_ids(article)}
        own_ids.update(url_id for url in listed_urls for url_id in list_url_ids(url))
        self._alias_targets = aliases.load_alias_targets(database, own_ids)
        own_ids.update(self._alias_targets.values())

        texts_by_hash = {
            self._get_text_hash(article.text): article.text for article in articles if article.text
        }
        for article_id, article in aliases.load_articles_by_text(database, texts_by_hash):
            self._add_article(article_id, article)
        if match_headlines:
            own_ids.update(aliases.list_ids_by_headline(database, articles))
        for stored in load_articles(database, list(own_ids - self._articles_by_id.keys())):
            self._add_article(stored.id, stored.article)
        for article_id, article in (unsaved_articles or {}).items():
            self._add_article(article_id, article)

        self._removed_ids: dict[str, str] = {}
        if removal.has_blocked_articles(database):
            content_keys = [key for article in articles for key in self._compute_content_keys(article)]
            self._removed_ids = removal.load_removed_ids(database, [*own_ids, *content_keys])

    def resolve_article(self, article: Article, listed_url: str | None = None) -> Resolution:
        """Return the resolution of `article`. `listed_url` is the URL that redirected to it, if any."""
        own_ids = self._list_own_ids(article)
        listed_ids = list_url_ids(listed_url) if listed_url else []
        if article.url and len(own_ids) > 1:
            article = replace(article, url=remove_session_id(article.url))
        stored_id = self._find_stored_id(own_ids)
        if removed_id := self._find_removed_id(
            article, own_ids if stored_id else [*own_ids, *listed_ids], stored_id
        ):
            self._new_blocked_ids |= dict.fromkeys([*own_ids, *listed_ids], removed_id)
            return Resolution(removed_id, article, OutcomeCode.REMOVED)

        if origin_id := self._find_stored_id(listed_ids):
            if origin_id != stored_id:
                return self._resolve_redirect(article, own_ids[-1], stored_id, origin_id)
            listed_url = None
        alias_kind = AliasKind.TARGET if listed_ids else AliasKind.COPY
        resolution = self._resolve_at_own_url(article, own_ids[-1], stored_id, alias_kind)
        if listed_url and resolution.code is OutcomeCode.STORED:
            kind = AliasKind.REDIRECT if resolution.previous else AliasKind.ORIGIN
            self._add_alias(listed_ids[-1], resolution.article_id, remove_session_id(listed_url), kind)
        return resolution

    def get_article(self, article_id: str) -> Article:
        """Return the article with `article_id`, as it will be once the resolutions so far are saved."""
        return self._articles_by_id[article_id]

    def save_aliases(self) -> None:
        """Save the aliases that were found, and block the further URLs of removed articles."""
        aliases.save_aliases(self._database, self._new_aliases)
        removal.block_further_keys(self._database, self._new_blocked_ids)

    def _resolve_at_own_url(
        self, article: Article, own_id: str, stored_id: str | None, alias_kind: AliasKind
    ) -> Resolution:
        if not stored_id:
            return self._accept_under_url(
                self._find_duplicate_id(article) or own_id, article, own_id, alias_kind
            )
        kind = classify_copy(self._articles_by_id[stored_id], article)
        if kind is CopyKind.REVISION:
            return self._accept_copy(stored_id, article)
        duplicate_id = self._find_duplicate_id(article)
        if kind is CopyKind.NEW_STORY and article.normalized_url and article.published_at:
            new_id = duplicate_id or _compute_reused_url_id(own_id, article.published_at)
            return self._accept_under_url(new_id, article, own_id, alias_kind)
        if duplicate_id and self._articles_by_id[duplicate_id].normalized_url == article.normalized_url:
            return self._accept_copy(duplicate_id, article)  # an earlier story of a reused URL
        return self._refuse_copy(stored_id, article, kind)

    def _resolve_redirect(
        self, article: Article, own_id: str, stored_id: str | None, origin_id: str
    ) -> Resolution:
        """Resolve `article`, to which the URL of the stored article `origin_id` now redirects."""
        origin = self._articles_by_id[origin_id]
        kind = classify_copy(origin, article)
        has_same_heading = origin.published_at == article.published_at or are_similar_titles(
            origin.title, article.title
        )
        if kind is CopyKind.REVISION and has_same_heading and (not stored_id or origin.text == article.text):
            if stored_id:  # stored twice already, so both ids stay valid
                return self._accept_copy(origin_id, article)
            return self._accept_under_url(origin_id, article, own_id, AliasKind.TARGET)
        if kind is CopyKind.NEW_STORY:
            return self._resolve_at_own_url(article, own_id, stored_id, AliasKind.TARGET)
        # The counters are those of another page too.
        return Resolution(origin_id, Article(url=origin.url), OutcomeCode.WORSE_COPY, origin)

    def _accept_under_url(
        self, article_id: str, article: Article, url_id: str, alias_kind: AliasKind
    ) -> Resolution:
        self._add_alias(url_id, article_id, article.url or "", alias_kind)
        return self._accept_copy(article_id, article)

    def _accept_copy(self, article_id: str, article: Article) -> Resolution:
        previous = self._articles_by_id.get(article_id)
        if previous and previous.url != article.url and "." in article.source:
            # A bare host must not replace the source name, nor must a new host.
            is_bare_host = article.source in (article.url or "").lower()
            article = replace(article, source=previous.source or article.source) if is_bare_host else article
        if not previous:
            self._add_article(article_id, article)
        elif (previous.title, previous.text, previous.published_at) != (
            article.title,
            article.text,
            article.published_at,
        ):
            self._add_article(article_id, merge_articles(previous, article))
        return Resolution(article_id, article, previous=previous)

    def _refuse_copy(self, article_id: str, article: Article, kind: CopyKind) -> Resolution:
        """Keep the counters of `article`, and the metadata of an excerpt."""
        if kind is CopyKind.EXCERPT:
            remainder = replace(article, title="", text="")
        else:
            remainder = Article(
                url=article.url, views=article.views, comments=article.comments, shares=article.shares
            )
        return Resolution(article_id, remainder, OutcomeCode.WORSE_COPY, self._articles_by_id[article_id])

    def _find_stored_id(self, own_ids: Sequence[str]) -> str | None:
        for own_id in own_ids:
            if (article_id := self._alias_targets.get(own_id, own_id)) in self._articles_by_id:
                return article_id
        return None

    def _find_removed_id(self, article: Article, url_ids: Sequence[str], stored_id: str | None) -> str | None:
        if not self._removed_ids:
            return None
        keys = [stored_id] if stored_id else [*url_ids, *self._compute_content_keys(article)]
        return next(filter(None, map(self._removed_ids.get, keys)), None)

    def _find_duplicate_id(self, article: Article) -> str | None:
        """Return the id of the article that `article` is under another URL, or None."""
        if article.url not in self._url_ids and not article.normalized_url:
            return None
        for key in self._list_lookup_keys(article):
            for article_id in self._ids_by_lookup_key.get(key, [])[-_MAX_ALIAS_CANDIDATES:]:
                candidate = self._articles_by_id[article_id]
                if (
                    candidate.normalized_url
                    and is_alias(candidate, article)
                    and (candidate.text == article.text or _is_edited_copy(candidate, article))
                ):
                    return article_id
        return None

    def _add_article(self, article_id: str, article: Article) -> None:
        self._articles_by_id[article_id] = article
        for key in self._list_lookup_keys(article):
            self._ids_by_lookup_key[key].append(article_id)

    def _add_alias(self, url_id: str, article_id: str, url: str, kind: AliasKind) -> None:
        if url_id != article_id:
            self._alias_targets[url_id] = article_id
            self._new_aliases.append(Alias(url_id, article_id, url, kind))

    def _list_lookup_keys(self, article: Article) -> list[Hashable]:
        if not article.text:
            return []
        keys: list[Hashable] = [(article.text, article.published_at), (article.text, article.title)]
        if self._match_headlines and article.published_at:
            keys.append((article.title, article.published_at))
        return keys

    def _list_own_ids(self, article: Article) -> list[str]:
        return self._url_ids.get(article.url or "") or [article.id]

    def _get_text_hash(self, text: str) -> str:
        if text not in self._text_hashes:
            self._text_hashes[text] = compute_text_hash(text)
        return self._text_hashes[text]

    def _compute_content_keys(self, article: Article) -> list[str]:
        return compute_content_keys(article, self._get_text_hash(article.text))


def _is_edited_copy(stored: Article, copy: Article) -> bool:
    """Return whether `copy`, which has the title and the publication time of `stored`, is its revision."""
    return (
        get_page_key(stored.url or "").slug == get_page_key(copy.url or "").slug
        and are_related(stored, copy)
        and classify_copy(stored, copy) is CopyKind.REVISION
    )


def _compute_reused_url_id(url_id: str, published_at: datetime) -> str:
    return hash_strings("reused url", url_id, str(int(published_at.timestamp())))
