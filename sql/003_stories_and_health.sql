-- What reprints are found by. A text too short to compare has no row.
CREATE TABLE sketches (
    article_id text COLLATE "C" PRIMARY KEY,
    sketch bytea NOT NULL,
    source text,
    at timestamptz  -- of publication, or else of storing
);
CREATE INDEX ON sketches (at);

-- Reprints share a story, whose id is the least of their ids. An article that nobody reprinted needs no row.
CREATE TABLE stories (
    article_id text COLLATE "C" PRIMARY KEY,
    story_id text COLLATE "C" NOT NULL,
    outlets integer NOT NULL  -- that carried the story
);
CREATE INDEX ON stories (story_id) WHERE story_id <> article_id;

-- What was removed on request, and must not come back: an article's id, or an outlet's name.
CREATE TABLE removed (
    kind text CHECK (kind IN ('article', 'outlet')),
    key text COLLATE "C",
    outlet text,  -- of an article that went with its outlet
    removed_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (kind, key)
);

-- One row for each crawl or poll of a source.
CREATE TABLE crawls (
    url text NOT NULL,
    at timestamptz NOT NULL DEFAULT clock_timestamp(),
    through date NOT NULL,  -- the last whole day that it covered
    listed integer NOT NULL,
    stored integer NOT NULL,
    skipped json NOT NULL,
    failure text,
    blocked boolean NOT NULL,
    gap boolean NOT NULL
);
CREATE INDEX ON crawls (url, at);
