"""The assignment of the publishers' sections to categories."""

import unicodedata
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field

import regex

from pressgauge.config.categories import CategorySettings

MAX_CATEGORIES = 100

_WORD_PATTERN = regex.compile(r"[\p{L}\p{M}\p{N}]+")
_PLURAL_SUFFIX_PATTERN = regex.compile(r"(?<=[a-z]{3})s$")


@dataclass(frozen=True)
class SectionAssignment:
    """A section, with either its category or the reason why it has none."""

    name: str
    article_count: int = field(metadata={"alias": "articles"})
    category: str | None
    exclusion_reason: str | None = field(metadata={"alias": "left_out"})


def normalize_section_name(section: str) -> str:
    """Return a key for `section` that ignores letter case, punctuation and English plurals.

    "Arts & Culture" and "art-and-culture" have the same key.
    """
    words = _WORD_PATTERN.findall(unicodedata.normalize("NFKC", section).casefold())
    return " ".join(_PLURAL_SUFFIX_PATTERN.sub("", word) for word in words if word != "and")


def assign_sections(article_counts: Mapping[str, int], settings: CategorySettings) -> list[SectionAssignment]:
    """Return the assignment of each section in `article_counts`, the largest first.

    A category that is not in `settings.merge` is named after its section's most frequent spelling.
    """
    sections = sorted(article_counts, key=lambda section: (-article_counts[section], section))
    excluded_keys = {"", *map(normalize_section_name, settings.leave_out)}
    category_by_key = {
        normalize_section_name(section): " ".join(section.split())
        for section in reversed(sections)
        if normalize_section_name(section) not in excluded_keys
    }
    category_by_key |= {normalize_section_name(category): category for category in settings.merge}
    category_by_key |= {
        normalize_section_name(section): category
        for category, merged_sections in settings.merge.items()
        for section in merged_sections
    }
    category_sizes: Counter[str] = Counter()
    for section in sections:
        if category := category_by_key.get(normalize_section_name(section)):
            category_sizes[category] += article_counts[section]
    largest_categories = dict(category_sizes.most_common(MAX_CATEGORIES))

    def assign_section(section: str) -> SectionAssignment:
        category = category_by_key.get(normalize_section_name(section))
        if category is None:
            exclusion_reason = "listed in leave_out"
        elif category_sizes[category] < settings.least_articles:
            exclusion_reason = f"fewer than {settings.least_articles} articles"
        elif category not in largest_categories:
            exclusion_reason = f"not among the {MAX_CATEGORIES} largest"
        else:
            return SectionAssignment(section, article_counts[section], category, None)
        return SectionAssignment(section, article_counts[section], None, exclusion_reason)

    return list(map(assign_section, sections))
