-- What the analyses found in each article, as readers filter by it. A scope is what one job replaces at
-- a time, such as one perspective.
CREATE TABLE tags (
    article_id text COLLATE "C",
    field text COLLATE "C",
    scope text COLLATE "C",
    value text COLLATE "C",
    PRIMARY KEY (article_id, field, scope, value)
);
CREATE INDEX ON tags (field, scope, value);

-- What an analysis that is not live yet has found so far, so that a long search resumes where it stopped.
CREATE TABLE sweeps (
    scope text COLLATE "C",  -- such as one event
    article_id text COLLATE "C",
    model text COLLATE "C" NOT NULL,
    stamp integer NOT NULL,
    found text,  -- JSON; NULL for nothing
    PRIMARY KEY (scope, article_id)
);
