ALTER TABLE visits
    ADD home text NOT NULL DEFAULT '',  -- the source's address
    ADD changed timestamptz,  -- the latest date stated for the page when it was read; a later one is an edit
    ADD stored_as text,  -- the article's address, where that is another
    ADD visited_at timestamptz NOT NULL DEFAULT now();
CREATE INDEX ON visits (home, day) WHERE retry;

-- Each source's feeds, sitemaps and home page as last read. A 304 is answered from here.
CREATE TABLE listings (
    home text,
    id text COLLATE "C",  -- a hash of the address, which can be too long for a key
    etag text,
    last_modified text,
    packed bytea NOT NULL,
    read_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (home, id)
);

-- Pages as they were fetched, for `source reextract`. A page that a rule failed on has no article yet.
CREATE TABLE pages (
    article_id text COLLATE "C" PRIMARY KEY,
    source text NOT NULL,
    home text NOT NULL,
    url text NOT NULL,
    listed_url text NOT NULL,
    dates text NOT NULL,  -- that its feed or sitemap gave, as JSON
    content_type text,
    packed bytea NOT NULL,
    fetched_at timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX ON pages (source, article_id);
CREATE INDEX ON pages (fetched_at);

-- Postgres would try to compress them again.
ALTER TABLE listings ALTER packed SET STORAGE EXTERNAL;
ALTER TABLE pages ALTER packed SET STORAGE EXTERNAL;

CREATE TABLE polls (
    home text PRIMARY KEY,
    due_at timestamptz NOT NULL
);
