"""The digest sections that list significant changes in scores, saved searches, headline words, topics and outlets."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from datetime import date

from more_itertools import unique_everseen

from pressgauge.analysis.m4a.outlet_impact import NEUTRAL_RANGE
from pressgauge.analysis.spikes import detect_decreases, detect_increases
from pressgauge.jobs.digest.alerts import SavedSearchResult
from pressgauge.jobs.digest.window import Window
from pressgauge.report.datatypes import LinkedCount, Section, ShareChange
from pressgauge.report.formatting import UNNAMED_OUTLET_LABEL
from pressgauge.store import digests, topics
from pressgauge.text.streams import SEPARATOR_TOKENS

HIGH_SCORE_THRESHOLD = NEUTRAL_RANGE[1]

_MAX_CHANGES_SHOWN = 6
_BASELINE_HEADLINE_SAMPLE_SIZE = 6000  # enough to estimate a word's baseline share
_MAX_HEADLINES = 10_000  # a digest of several days with more articles does not test headline words
_MAX_CANDIDATE_WORDS = 1000
_MAX_GROUP_WORDS_SHOWN = 4


def build_spikes_section(window: Window, search_results: Sequence[SavedSearchResult]) -> Section:
    """Return the section of the high scores, `search_results` and headline words whose share rose in `window`."""
    window = window.established_outlet_window
    changes = [*_detect_score_spikes(window), *_detect_search_spikes(window, search_results)]
    tested_kinds = ["score", "saved search"] if search_results else ["score"]
    article_count = sum(window.counts_by_day[day] for day in window.date_range.days)
    if len(window.date_range) == 1 or article_count <= _MAX_HEADLINES:
        changes += _detect_word_spikes(window)
        tested_kinds.append("headline word")
    kinds_text = " or ".join(filter(None, [", ".join(tested_kinds[:-1]), tested_kinds[-1]]))
    return Section("Spikes", changes, f"No {kinds_text} rose beyond its usual range.")


def build_rising_topics_section(window: Window) -> Section:
    """Return the section of the topics whose share of their language's articles rose in `window`."""
    window = window.established_outlet_window
    database = window.workspace.database
    version = window.version
    hits_by_topic: dict[tuple[str, int], Counter[date]] = defaultdict(Counter)
    totals_by_model: dict[str, Counter[date]] = defaultdict(Counter)
    for day, _, model_id, topic_number, article_count in window.volume_rows:
        if model_id and topic_number:
            hits_by_topic[model_id, topic_number][day] += article_count
            totals_by_model[model_id][day] += article_count
    topic_keys = sorted(hits_by_topic)
    shares = window.compute_shares(
        [hits_by_topic[key] for key in topic_keys], [totals_by_model[model_id] for model_id, _ in topic_keys]
    )
    languages_by_model = {model_id: language for language, model_id in version.model_ids.items()}
    changes = []
    for column in detect_increases(shares.current, shares.baseline)[:_MAX_CHANGES_SHOWN]:
        model_id, topic_number = topic_keys[column]
        topic_id = f"{languages_by_model[model_id]}-{topic_number}"
        topic_name = topics.load_topics(database, model_id)[topic_number - 1].name
        scope = window.build_scope(window.date_range)
        typical_ids = digests.list_top_article_ids(
            database, scope, version.settings.default_score_name, limit=1, topic_key=topic_keys[column]
        )
        selection = window.build_selection(topic=topic_id)
        example = window.find_example_article(typical_ids)
        changes.append(shares.build_change(column, topic_name, f"topic {topic_id}", selection, example))
    empty_message = (
        "No topic rose beyond its usual range." if version.model_ids else "There are no topics yet."
    )
    return Section("Rising topics", changes, empty_message)


def build_outlet_changes_section(window: Window) -> Section:
    """Return the section of the outlets whose share of high default scores rose or fell in `window`."""
    score_name = window.version.settings.default_score_name
    outlets = list(window.counts_by_outlet)
    shares = window.compute_high_score_shares([score_name], outlets)
    test_count = 2 * len(outlets)  # each outlet is tested in both directions
    changes = [
        shares.build_change(
            column,
            outlets[column] or UNNAMED_OUTLET_LABEL,
            f"its articles high in {score_name.replace('_', ' ')}",
            window.build_selection(sources=[outlets[column]], at_least={score_name: HIGH_SCORE_THRESHOLD}),
        )
        for detect_changes in (detect_increases, detect_decreases)
        for column in detect_changes(shares.current, shares.baseline, test_count)[:_MAX_CHANGES_SHOWN]
    ]
    return Section("Outlets that moved", changes, "No outlet's share of high scores left its usual range.")


def _detect_score_spikes(window: Window) -> list[ShareChange]:
    score_names = window.version.settings.score_names
    shares = window.compute_high_score_shares(score_names)
    changes = []
    for column in detect_increases(shares.current, shares.baseline):
        score_name = score_names[column]
        selection = window.build_selection(at_least={score_name: HIGH_SCORE_THRESHOLD})
        changes.append(shares.build_change(column, score_name.replace("_", " "), "high scores", selection))
    return changes


def _detect_search_spikes(window: Window, search_results: Sequence[SavedSearchResult]) -> list[ShareChange]:
    first_day = window.full_range.first
    daily_hits = [
        Counter(
            match.day
            for match in search_result.matches
            if window.includes_outlet(match.corpus, match.outlet) and match.day >= first_day
        )
        for search_result in search_results
    ]
    shares = window.compute_shares(daily_hits)
    changes = []
    for column in detect_increases(shares.current, shares.baseline):
        search_result = search_results[column]
        selection = window.build_selection(query=search_result.search.query)
        changes.append(shares.build_change(column, search_result.name, "saved search", selection))
    return changes


def _detect_word_spikes(window: Window) -> list[ShareChange]:
    """Return a change for each group of headline words whose share rose.

    A reprint group counts once. A word that only one of several outlets uses is not a spike.
    """
    database = window.workspace.database
    current_headlines = digests.load_headlines(database, window.build_scope(window.date_range))
    baseline_headlines = digests.load_headlines(
        database,
        window.build_scope(window.baseline_range),
        max_per_day=_BASELINE_HEADLINE_SAMPLE_SIZE // len(window.baseline_range) + 1,
    )
    ids_by_word: dict[str, set[str]] = defaultdict(set)
    for headline in current_headlines:
        for word in set(headline.lemmas.split()) - SEPARATOR_TOKENS:
            ids_by_word[word].add(headline.article_id)
    words = sorted(ids_by_word, key=lambda word: (-len(ids_by_word[word]), word))[:_MAX_CANDIDATE_WORDS]
    hits_by_word = {word: Counter[date]() for word in words}
    daily_totals = Counter[date]()
    for headlines in (current_headlines, baseline_headlines):
        for headline in unique_everseen(headlines, lambda headline: headline.story_id):
            daily_totals[headline.day] += 1
            for word in hits_by_word.keys() & headline.lemmas.split():
                hits_by_word[word][headline.day] += 1
    shares = window.compute_shares(list(hits_by_word.values()), [daily_totals])
    outlets_by_id = {headline.article_id: headline.outlet for headline in current_headlines}
    min_outlet_count = min(2, len(set(outlets_by_id.values())))
    columns_by_rising_word = {
        words[column]: column
        for column in detect_increases(shares.current, shares.baseline, test_count=len(ids_by_word))
        if len({outlets_by_id[id] for id in ids_by_word[words[column]]}) >= min_outlet_count
    }
    word_groups = _group_cooccurring_words(list(columns_by_rising_word), ids_by_word)
    changes = []
    for main_word, *related_words in word_groups[:_MAX_CHANGES_SHOWN]:
        ids = ids_by_word[main_word]
        typical_id = min(ids, key=lambda id: (-sum(id in ids_by_word[word] for word in related_words), id))
        related_text = ", ".join(related_words[: _MAX_GROUP_WORDS_SHOWN - 1])
        changes.append(
            ShareChange(
                main_word,
                f"in headlines, with {related_text}" if related_words else "in headlines",
                LinkedCount(len(ids), window.build_selection(headline=main_word)),
                len(ids) / len(current_headlines),
                shares.compute_baseline_share(columns_by_rising_word[main_word]) or 0.0,
                window.find_example_article([typical_id]),
            )
        )
    return changes


def _group_cooccurring_words(words: Sequence[str], ids_by_word: dict[str, set[str]]) -> list[list[str]]:
    """Put each word in the first group with a member in at least half of its headlines: they describe one event."""
    groups: list[list[str]] = []
    for word in words:
        ids = ids_by_word[word]
        for group in groups:
            if any(2 * len(ids & ids_by_word[member]) >= len(ids) for member in group):
                group.append(word)
                break
        else:
            groups.append([word])
    return groups
