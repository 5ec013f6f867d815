"""Settings for detecting social problems. Greek letters are the symbols of the SocialTERM-Extractor paper."""

from typing import Literal

from pydantic import Field

from pressgauge.config.base_model import StrictModel


class ProblemSettings(StrictModel):
    """The `[problems]` table."""

    negative_by: Literal["score", "lexicon"] = "score"
    criterion: str = "negativity"
    least_score: float = Field(default=0.6, ge=0, le=1)  # the lowest score that counts as negative
    sections: list[str] = Field(default=[], max_length=200)  # empty means all
    step_articles: int = Field(default=100, ge=1)  # days are merged until they have this many articles
    similarity: float = Field(default=0.3, gt=0, lt=1)  # ε
    centroid_terms: int = Field(default=20, ge=1, le=100)  # α
    topic_articles: int | None = Field(default=None, ge=0)  # β
    halving: bool = False  # True moves a centroid halfway to each new article, instead of to the mean

    def get_topic_size_threshold(self, article_count: int) -> int:
        """Return the number of articles that a topic must exceed, in a corpus of `article_count`.

        It is `topic_articles` if that is set. The default is the paper's 10, reduced for a small corpus.
        """
        if self.topic_articles is not None:
            return self.topic_articles
        return min(10, max(2, article_count // 300))
