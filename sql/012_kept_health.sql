-- How the source stood when this crawl ended, so that a list of a thousand sources reads no history.
ALTER TABLE crawls ADD COLUMN health json;
