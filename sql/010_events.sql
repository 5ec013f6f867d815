-- Labelled sentences of one article share a `doc`, so that cross-validation keeps them together.
ALTER TABLE labels ADD COLUMN doc text;

CREATE TABLE event_detectors (
    name text COLLATE "C",
    version integer,  -- from 1
    variant text NOT NULL,
    level text,  -- where the user chose one
    recipe text NOT NULL,  -- a hash of everything that it was trained from
    encoder text NOT NULL,  -- '' for none
    encoder_id text,  -- a hash of its files
    labels integer NOT NULL,
    arrays bytea NOT NULL,
    f1 double precision,  -- cross-validated, where that was measured
    trained_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (name, version)
);

-- What readers see.
CREATE TABLE events (
    name text COLLATE "C" PRIMARY KEY,
    version integer NOT NULL,
    inputs text NOT NULL,  -- a hash of the description, labels and encoder at the last switch
    applied boolean NOT NULL,  -- false while the event is off
    FOREIGN KEY (name, version) REFERENCES event_detectors
);

-- Only the articles that the live detector flags. It repeats what counts need, so that they read no article.
CREATE TABLE event_articles (
    name text COLLATE "C",
    article_id text COLLATE "C",
    probability double precision NOT NULL,
    sentences json NOT NULL,
    corpus text,
    source text,
    published_at timestamptz,
    PRIMARY KEY (name, article_id)
);
CREATE INDEX ON event_articles (article_id);
CREATE INDEX ON event_articles (name, published_at);
