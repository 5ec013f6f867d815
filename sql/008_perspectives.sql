CREATE TABLE perspectives (
    name text COLLATE "C" PRIMARY KEY,
    language text NOT NULL,
    asked_topics integer,  -- NULL suits the count to the corpus
    articles integer NOT NULL,  -- in that language, when it was fitted
    model_id text NOT NULL,  -- a hash of the arrays
    arrays bytea NOT NULL,  -- the topics and their frozen thresholds
    built_at timestamptz NOT NULL DEFAULT now()
);

-- The lexicon with the candidates left out of it, which is all that a refit needs of the specialist corpus.
CREATE TABLE perspective_terms (
    perspective text COLLATE "C",
    key text COLLATE "C",
    written text NOT NULL,
    corpus_rate double precision,
    corpus_share double precision NOT NULL,
    news_share double precision NOT NULL,
    proposed boolean NOT NULL,
    decision boolean,  -- as it stood at the fit
    PRIMARY KEY (perspective, key)
);

-- Reviewers' work, which outlives rebuilds and the perspective itself.
CREATE TABLE perspective_decisions (
    perspective text COLLATE "C",
    key text COLLATE "C",
    written text NOT NULL,
    keep boolean NOT NULL,
    PRIMARY KEY (perspective, key)
);

CREATE TABLE perspective_topics (
    perspective text COLLATE "C",
    number integer,  -- from 1
    name text NOT NULL,
    words text[] NOT NULL,
    PRIMARY KEY (perspective, number)
);

CREATE TABLE perspective_members (
    perspective text COLLATE "C",
    topic integer,
    article_id text COLLATE "C",
    weight real NOT NULL,
    section text,
    published_at timestamptz,
    PRIMARY KEY (perspective, topic, article_id)
);
CREATE INDEX ON perspective_members (article_id);
CREATE INDEX ON perspective_members (perspective, published_at DESC NULLS LAST, article_id);

-- The share of an article above which it belongs to a general topic, measured once for each model.
CREATE TABLE issue_thresholds (
    model_id text COLLATE "C" REFERENCES models ON DELETE CASCADE,
    topic integer,
    threshold real NOT NULL,
    PRIMARY KEY (model_id, topic)
);
