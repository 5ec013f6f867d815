-- The sources whose days are recorded. A day from `first_day` on that has no row in `source_days` is missing.
CREATE TABLE tracked_sources (
    url text PRIMARY KEY,
    first_day date NOT NULL  -- the day after its first recorded crawl
);

CREATE TABLE source_days (
    url text,
    day date,
    state text NOT NULL CHECK (state IN ('complete', 'partial', 'missing')),
    cause text,  -- NULL if the day is complete, or if it was not over at its last crawl and lacked nothing
    attempt_count integer NOT NULL,  -- the days on which a crawl read the site and could not complete this day
    checked_on date NOT NULL,  -- the day of the last crawl that changed this row
    PRIMARY KEY (url, day)
);
CREATE INDEX ON source_days (url, checked_on) WHERE state <> 'complete';
