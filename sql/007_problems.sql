-- People's judgement of terms. It belongs to no list, so it outlives them all.
CREATE TABLE term_labels (
    language text,
    term text COLLATE "C",
    rater text,
    is_social boolean NOT NULL,
    labelled_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (language, term, rater)
);

-- Each language's latest list of social problems.
CREATE TABLE problem_lists (
    language text PRIMARY KEY,
    first_day date,  -- as asked for; NULL is an open end
    last_day date,
    articles integer NOT NULL,
    negative integer NOT NULL,
    topics integer NOT NULL,
    recent_from date,  -- a trend compares the days from this one with those before
    recent_share double precision NOT NULL,  -- of the dated articles
    found_at timestamptz NOT NULL DEFAULT now()
);

-- Every key noun that was classified.
CREATE TABLE key_nouns (
    language text REFERENCES problem_lists ON DELETE CASCADE,
    term text COLLATE "C",
    probability double precision NOT NULL,  -- of being a social term
    articles integer NOT NULL,  -- that have it as a key noun
    PRIMARY KEY (language, term)
);

CREATE TABLE problems (
    language text REFERENCES problem_lists ON DELETE CASCADE,
    number integer,  -- from 1
    name text NOT NULL,
    topics integer NOT NULL,
    terms json NOT NULL,  -- the nodes of its network, heaviest first
    links json NOT NULL,
    PRIMARY KEY (language, number)
);

-- Counts, outlets and trends are read from here, so they follow the removal of an article.
CREATE TABLE problem_articles (
    article_id text COLLATE "C",
    language text,
    number integer NOT NULL,
    closeness real NOT NULL,  -- to the problem's terms
    PRIMARY KEY (article_id, language)
);
CREATE INDEX ON problem_articles (language, number);
