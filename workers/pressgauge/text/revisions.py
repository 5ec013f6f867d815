"""Comparison of a stored article with a later copy from its URL, by length and shared words, in any language."""

from enum import Enum, auto

import regex

from pressgauge.articles import Article

# Text lengths, in characters
_MIN_JUDGED_LENGTH = 100  # a shorter stored text is too little evidence to refuse a copy
_MIN_STORY_LENGTH = 400  # a far shorter copy below this is a stub, whatever its date
MAX_STUB_LENGTH = 1000
_MAX_COMPARED_LENGTH = 20_000

_MIN_LENGTH_RATIO = 0.5  # a correction may drop a paragraph, but not half of the text
_MIN_TRIGRAM_OVERLAP = 0.4  # two stories of one site share its boilerplate
_MIN_REWRITE_WORD_OVERLAP = 0.3  # suffices under a similar title
_MIN_TITLE_WORD_OVERLAP = 0.5
_MIN_CONTENT_WORD_LENGTH = 4  # shorter words are common to all texts
# In scripts without spaces, a word is an ideograph or a syllable, or else any sequence of this many letters.
_UNSPACED_WORD_LENGTH = 8
_SYLLABIC_SCRIPTS = r"\p{Han}\p{Hiragana}\p{Katakana}"
_UNSPACED_ALPHABETS = r"\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_WORD_PATTERN = regex.compile(
    rf"[{_SYLLABIC_SCRIPTS}]|[^\W_{_SYLLABIC_SCRIPTS}{_UNSPACED_ALPHABETS}]+"
    rf"|(?=([{_UNSPACED_ALPHABETS}]{{{_UNSPACED_WORD_LENGTH}}}))."
)


class CopyKind(Enum):
    """What a later copy is, relative to the stored article."""

    REVISION = auto()  # the same text, a correction, or the full text in place of a teaser
    EXCERPT = auto()  # a small part of the stored text
    UNRELATED = auto()  # a stub, a notice or another story's text
    NEW_STORY = auto()  # other news with a later date, under a reused URL


def classify_copy(stored: Article, copy: Article) -> CopyKind:
    """Return what `copy` is relative to `stored`. Only a REVISION may replace the stored text."""
    if not copy.text or copy.text == stored.text or len(stored.text) < _MIN_JUDGED_LENGTH:
        return CopyKind.REVISION
    is_far_shorter = len(copy.text) < _MIN_LENGTH_RATIO * len(stored.text)
    if are_related(stored, copy):
        is_excerpt = is_far_shorter or (copy.is_teaser and len(copy.text) < len(stored.text))
        return CopyKind.EXCERPT if is_excerpt else CopyKind.REVISION
    has_similar_title = are_similar_titles(stored.title, copy.title)
    is_dated_by_page_now = copy.has_page_date and not stored.has_page_date and stored.date_from != "file"
    if is_stub_of(stored.text, copy.text) and (has_similar_title or is_dated_by_page_now):
        return CopyKind.REVISION
    # A stub may keep the headline and take the current date, so under the same title it must be no shorter.
    is_stub = is_far_shorter and (has_similar_title or len(copy.text) < _MIN_STORY_LENGTH)
    return CopyKind.NEW_STORY if not is_stub and _has_later_date(stored, copy) else CopyKind.UNRELATED


def is_stub_of(text: str, full_text: str) -> bool:
    """Return whether `text` is as short as a stub, and far shorter than `full_text`."""
    return len(text) <= MAX_STUB_LENGTH and len(text) < _MIN_LENGTH_RATIO * len(full_text)


def are_related(first: Article, second: Article) -> bool:
    """Return whether the texts of `first` and `second` share enough wording to be versions of one article."""
    first_words = split_words(first.text)
    second_words = split_words(second.text)
    if (
        _compute_overlap(_collect_trigrams(first_words), _collect_trigrams(second_words))
        >= _MIN_TRIGRAM_OVERLAP
    ):
        return True
    word_overlap = _compute_overlap(_collect_content_words(first_words), _collect_content_words(second_words))
    return word_overlap >= _MIN_REWRITE_WORD_OVERLAP and are_similar_titles(first.title, second.title)


def are_similar_titles(first_title: str, second_title: str) -> bool:
    """Return whether at least half of the words of the shorter title are in the other."""
    overlap = _compute_overlap(set(split_words(first_title)), set(split_words(second_title)))
    return overlap >= _MIN_TITLE_WORD_OVERLAP


def split_words(text: str) -> list[str]:
    """Return the lowercase words and numbers at the start of `text`."""
    return [match[1] or match[0] for match in _WORD_PATTERN.finditer(text[:_MAX_COMPARED_LENGTH].lower())]


def _has_later_date(stored: Article, copy: Article) -> bool:
    """A sitemap dates every change, and a feed's date says nothing of a page that has lost its own."""
    is_reliable = (
        copy.has_page_date
        or copy.date_from == "file"
        or (copy.date_from == "feed" and not stored.has_page_date)
    )
    return bool(
        is_reliable and stored.published_at and copy.published_at and copy.published_at > stored.published_at
    )


def _collect_trigrams(words: list[str]) -> set[tuple[str, str, str]]:
    return set(zip(words, words[1:], words[2:], strict=False))


def _collect_content_words(words: list[str]) -> set[str]:
    return {word for word in words if len(word) >= _MIN_CONTENT_WORD_LENGTH} or set(words)


def _compute_overlap[Item](first: set[Item], second: set[Item]) -> float:
    """Return the share of the smaller set that is in the other, or 0 if one is empty."""
    return len(first & second) / max(1, min(len(first), len(second)))
