"""Management of a workspace's sources, and their distribution among crawl tasks."""

import math
import re
import shlex
from collections.abc import Container, Sequence
from dataclasses import dataclass, field
from typing import Any
from zlib import crc32

from more_itertools import flatten, map_reduce, unique_everseen

from pressgauge.articles import normalize_url
from pressgauge.config import settings_file
from pressgauge.config.settings import Settings
from pressgauge.config.sources import SourceSettings
from pressgauge.errors import UserError, suggest_choice
from pressgauge.jobs.collecting.health import SourceHealth, load_source_health
from pressgauge.jobs.workspace import Workspace
from pressgauge.store import articles, removal

# Each Airflow task is a process, so many sources share a task and crawl concurrently inside it.
SOURCES_PER_TASK = 10
MAX_CRAWL_TASKS = 16
_HOST_LOCK_COUNT = 256  # hosts share locks, because Postgres can hold only a few thousand


@dataclass(frozen=True)
class SourceSummary(SourceHealth):
    """A source with its health: one row of `pressgauge source list`."""

    name: str = ""
    url: str = ""
    article_count: int = field(default=0, metadata={"alias": "articles"})  # the number under `name`
    # False for a source from a starter list until it gives an article.
    is_verified: bool = field(default=True, metadata={"alias": "verified"})


def add_source(workspace: Workspace, url: str, name: str | None = None, **fields: Any) -> SourceSettings:
    """Add the source that `build_source` makes of `url`, `name` and `fields`, and return it.

    If a source already has `url`, return that one unchanged.
    """
    new_source = build_source(url, name, fields, removal.load_blocked_outlets(workspace.database))
    append_sources(workspace, [new_source])
    new_url = normalize_url(new_source.url)
    return next(source for source in workspace.settings.sources if normalize_url(source.url) == new_url)


def find_sources(sources: Sequence[SourceSettings], name_or_url: str) -> list[SourceSettings]:
    """Return the `sources` whose name or normalized URL is `name_or_url`."""
    url = normalize_url(add_default_scheme(name_or_url))
    return [source for source in sources if name_or_url == source.name or url == normalize_url(source.url)]


def require_sources(sources: Sequence[SourceSettings], name_or_url: str) -> list[SourceSettings]:
    """Return the `sources` whose name or normalized URL is `name_or_url`. Raise UserError if there is none."""
    if matches := find_sources(sources, name_or_url):
        return matches
    name_or_url = re.sub(r"(?<=://)[^/]*@", "", name_or_url)  # errors are logged, and a password must not be
    hint = suggest_choice(name_or_url, [source.name for source in sources]) if sources else "add it first."
    raise UserError(f"There is no source {name_or_url!r}; {hint}")


def remove_sources(workspace: Workspace, name_or_url: str) -> int:
    """Remove the sources with `name_or_url` from the settings, and return their number. Their articles remain."""
    matches = require_sources(workspace.settings.sources, name_or_url)
    workspace.edit_settings(
        lambda settings: {"sources": [source for source in settings.sources if source not in matches]}
    )
    return len(matches)


def set_source_paused(workspace: Workspace, name_or_url: str, *, paused: bool) -> SourceSettings:
    """Set `paused` on the sources with `name_or_url`, and return the first of them.

    A paused source keeps its position and its rules in the settings, and is not crawled.
    """
    replacements = {
        source: source.model_copy(update={"paused": paused})
        for source in require_sources(workspace.settings.sources, name_or_url)
    }
    workspace.edit_settings(
        lambda settings: {"sources": [replacements.get(source, source) for source in settings.sources]}
    )
    return next(iter(replacements.values()))


def list_sources(workspace: Workspace) -> list[SourceSummary]:
    """Return a summary of each source of `workspace`, in the order of the settings."""
    return summarize_sources(workspace, workspace.settings.sources)


def summarize_sources(workspace: Workspace, sources: Sequence[SourceSettings]) -> list[SourceSummary]:
    """Return a summary of each of `sources`, in order."""
    article_counts = articles.count_articles_by_source(workspace.database) if sources else {}
    return [
        SourceSummary(
            health.state,
            health.cause,
            health.crawled_at,
            health.skip_counts,
            health.gap_count,
            name=source.name,
            url=source.url,
            article_count=article_counts.get(source.name, 0),
            is_verified=source.verified or source.name in article_counts,
        )
        for source, health in zip(sources, load_source_health(workspace, sources), strict=True)
    ]


def get_host_lock_name(source: SourceSettings) -> str:
    """Return the name of the lock that limits the host of `source` to one crawl at a time, across all workers."""
    return f"crawling lane {crc32(_get_normalized_host(source.url).encode()) % _HOST_LOCK_COUNT}"


def plan_crawl_batches(workspace: Workspace, names: Container[str] | None = None) -> list[list[str]]:
    """Return the source names for each crawl task, out of `names` (default: all), without the paused sources.

    Sources that share a host lock go to the same task.
    """
    sources = [
        source
        for source in workspace.settings.sources
        if not source.paused and (names is None or source.name in names)
    ]
    names_by_lock = map_reduce(
        unique_everseen(sources, lambda source: source.name), get_host_lock_name, lambda source: source.name
    )
    name_groups = [names_by_lock[lock_name] for lock_name in sorted(names_by_lock)]
    task_count = min(math.ceil(len(sources) / SOURCES_PER_TASK), len(name_groups), MAX_CRAWL_TASKS)
    return [sorted(flatten(name_groups[task_index::task_count])) for task_index in range(task_count)]


def build_source(
    url: str, name: str | None, fields: dict[str, Any], blocked_outlets: Container[str]
) -> SourceSettings:
    """Return the source at `url` with the `fields` that are not None. `name` defaults to the URL's host.

    Raise UserError if a value is invalid, or if the name is in `blocked_outlets`.
    """
    reject_name_as_url(url)
    url = add_default_scheme(url)
    document = {"url": url, "name": name or _get_normalized_host(url) or url}
    document |= {key: value for key, value in fields.items() if value is not None}
    source = settings_file.validate_document(SourceSettings, document, "The source")
    if source.name in blocked_outlets:
        raise UserError(
            f"{source.name} was removed on request; "
            f"`pressgauge remove --outlet {shlex.quote(source.name)} --undo` allows it again."
        )
    return source


def append_sources(workspace: Workspace, sources: Sequence[SourceSettings]) -> int:
    """Add to the settings the `sources` whose URL is not there yet, and return their number."""
    previous_count = len(workspace.settings.sources)

    def build_changes(settings: Settings) -> dict[str, Any]:
        existing_urls = {normalize_url(source.url) for source in settings.sources}
        unique_sources = unique_everseen(sources, lambda source: normalize_url(source.url))
        new_sources = [source for source in unique_sources if normalize_url(source.url) not in existing_urls]
        return {"sources": [*settings.sources, *new_sources]}

    workspace.edit_settings(build_changes)
    return len(workspace.settings.sources) - previous_count


def reject_name_as_url(url: str) -> None:
    """Raise UserError if `url` is a name such as `Valley Post` or `Guardian`, rather than a URL.

    A host without a dot, as on an intranet, is accepted only with a scheme or a port.
    """
    authority = re.split(r"[/?#]", add_default_scheme(url).partition("://")[2])[0]
    host = authority.rpartition("@")[2]  # errors are logged, and a password must not be
    is_bare_word = "://" not in url and not re.search(r"[.:。]", host)
    if host and (is_bare_word or re.search(r"\s", host)):
        raise UserError(
            f"{host.partition(':')[0][:100]!r} is not a web address; copy the site's address from a browser, "
            "such as https://example.org/."
        )


def add_default_scheme(url: str) -> str:
    """Return `url` without surrounding whitespace, and with `https://` if it has no scheme."""
    return url.strip() if "://" in url else f"https://{url.strip()}"


def _get_normalized_host(url: str) -> str:
    return normalize_url(url).partition("/")[0].partition("?")[0].rpartition("@")[2]
