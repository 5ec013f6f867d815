"""Article extraction from HTML. Nothing in this package fetches or stores anything."""

from pressgauge.extraction.article import MAX_PAGE_BYTES, ExtractedArticle, RejectedPage, extract_article

__all__ = ["MAX_PAGE_BYTES", "ExtractedArticle", "RejectedPage", "extract_article"]
