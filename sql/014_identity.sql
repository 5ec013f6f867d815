-- Further URLs of an article. A row overrides the article whose id is that of its URL, since a URL can be reused.
CREATE TABLE aliases (
    id text COLLATE "C" PRIMARY KEY,  -- of the URL
    article_id text COLLATE "C" NOT NULL,
    url text NOT NULL,
    kind text NOT NULL CHECK (kind IN ('copy', 'redirect', 'origin', 'target'))  -- see AliasKind
);
CREATE INDEX ON aliases (article_id);
INSERT INTO aliases
SELECT visits.id, min(articles.id), visits.url, 'origin' FROM visits JOIN articles ON articles.url = visits.stored_as
WHERE visits.outcome = 'stored' AND NOT EXISTS (SELECT FROM articles own WHERE own.id = visits.id)
GROUP BY visits.id;

-- Finds the other URLs of a text, for aliases and notices.
CREATE INDEX ON articles ((md5(text)::uuid)) WHERE text <> '';
ANALYZE articles;  -- an expression has no statistics until then

-- What a source has shown in place of many articles.
CREATE TABLE notices (
    source text,
    key text COLLATE "C",  -- the MD5 hash of the text, or the id of the URL that articles redirect to
    real_ids text[] NOT NULL,  -- of the URLs under which it is a real article
    found_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (key, source)
);

-- Set where the key is not a removed article's id, but a hash of another of its URLs or of its content.
ALTER TABLE removed ADD removed_with text COLLATE "C";

-- Of a URL's consecutive failures.
ALTER TABLE visits
    ADD failed_since date,
    ADD failure_count integer NOT NULL DEFAULT 0;
