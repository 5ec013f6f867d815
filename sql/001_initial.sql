-- What the analyst edits. Every change is a new revision; pressgauge.toml is a copy of the newest.
CREATE TABLE settings (
    revision integer PRIMARY KEY,
    document json NOT NULL,  -- not jsonb, which would reorder the criteria
    saved_at timestamptz NOT NULL DEFAULT now()
);

CREATE TABLE articles (
    id text COLLATE "C" PRIMARY KEY,
    revision integer NOT NULL DEFAULT 1,
    stamp integer NOT NULL DEFAULT 1,  -- counts changes of any kind; terms and scores record the one they saw
    title text NOT NULL,
    text text NOT NULL,
    url text,
    source text NOT NULL,
    published_at timestamptz,
    language text,  -- as given; the detected one is in terms
    section text,
    views bigint,
    comments bigint,
    shares bigint,
    given_id text,
    corpus text NOT NULL,
    date_from text,
    stored_at timestamptz NOT NULL DEFAULT now()
) WITH (autovacuum_vacuum_insert_scale_factor = 0.01);  -- counts then come from an index alone
CREATE INDEX ON articles (published_at) INCLUDE (id);
CREATE INDEX ON articles (source, published_at);
CREATE INDEX ON articles (stored_at);
CREATE INDEX ON articles (published_at DESC NULLS LAST, id) WHERE coalesce(views, comments, shares) IS NOT NULL;

-- Earlier wordings of edited articles.
CREATE TABLE revisions (
    article_id text COLLATE "C" NOT NULL,
    revision integer NOT NULL,
    title text NOT NULL,
    text text NOT NULL,
    replaced_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (article_id, revision)
);

-- What became of each page that a source listed.
CREATE TABLE visits (
    id text COLLATE "C" PRIMARY KEY,
    url text NOT NULL,
    source text NOT NULL,
    outcome text NOT NULL,
    day date,
    retry boolean NOT NULL
);

-- Rows of a file that could not be imported, and documents that the index refused.
CREATE TABLE skips (
    origin text,
    item text,
    reason text NOT NULL,
    PRIMARY KEY (origin, item)
);

-- Work that a stage has yet to do. A row is deleted in the transaction that does its work.
CREATE TABLE pending (
    stage text COLLATE "C",
    key text COLLATE "C",
    PRIMARY KEY (stage, key)
) WITH (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 10000);

CREATE TABLE terms (
    article_id text COLLATE "C" PRIMARY KEY,
    stamp integer NOT NULL,
    language text NOT NULL,
    lemmas text  -- NULL while the language's library is not installed
) WITH (autovacuum_vacuum_insert_scale_factor = 0.01);
CREATE INDEX ON terms (language) WHERE lemmas IS NULL;
CREATE INDEX ON terms (language, article_id);

CREATE TABLE models (
    id text COLLATE "C" PRIMARY KEY,  -- a hash of the arrays
    language text NOT NULL,
    articles integer NOT NULL,  -- in that language, when it was fitted
    perplexity double precision NOT NULL,
    unknown_words double precision NOT NULL,
    parent_id text COLLATE "C" REFERENCES models,  -- the live model at the time
    set_aside text,  -- why, if it was refused or rolled back
    arrays bytea NOT NULL,
    fitted_at timestamptz NOT NULL DEFAULT now()
);

CREATE TABLE topics (
    model_id text COLLATE "C" REFERENCES models,
    number integer,  -- from 1
    name text NOT NULL,
    words text[] NOT NULL,
    share double precision NOT NULL,
    origin text,
    parents integer[] NOT NULL,  -- among the parent model's topics
    named_at timestamptz,  -- when a person chose the name
    PRIMARY KEY (model_id, number)
);

-- What is computed once, as float16: a revision's topic mixture under a model, and an opening's
-- sentence vector under an encoder.
CREATE TABLE vectors (
    space text COLLATE "C",
    key text COLLATE "C",
    vector bytea NOT NULL,
    PRIMARY KEY (space, key)
);

-- A label keeps its own copy of the text, so it outlives edits, refits and the article itself.
CREATE TABLE labels (
    name text,  -- of a criterion or class
    key text COLLATE "C",
    target double precision CHECK (target BETWEEN 0 AND 1),  -- NULL is "cannot tell"
    title text NOT NULL,
    text text NOT NULL,
    language text,
    section text,
    PRIMARY KEY (name, key)
);

-- Documents that exemplify a criterion. They are never scored, indexed or fitted on.
CREATE TABLE reference_documents (
    criterion text,
    id text COLLATE "C",
    title text NOT NULL,
    text text NOT NULL,
    language text NOT NULL,
    lemmas text NOT NULL,
    PRIMARY KEY (criterion, id)
);

-- A rating stays with the topic that the rater saw. Later models inherit it by content.
CREATE TABLE ratings (
    model_id text COLLATE "C" REFERENCES models,
    topic integer,
    criterion text,
    rater text,
    rating double precision NOT NULL CHECK (rating BETWEEN 0 AND 10),
    PRIMARY KEY (model_id, topic, criterion, rater)
);

CREATE TABLE versions (
    id integer PRIMARY KEY,
    fingerprint text NOT NULL UNIQUE,  -- of everything that it was built from
    settings_revision integer NOT NULL REFERENCES settings,
    models json NOT NULL,  -- model id by language
    encoder_id text,  -- a hash of its files
    topics_only boolean NOT NULL,  -- it stands in while a large import is encoded
    scorer text NOT NULL,  -- the frozen weights and scale, as JSON
    created_at timestamptz NOT NULL DEFAULT now()
);

-- The bulk tables name articles and versions without foreign keys, whose checks would halve COPY's speed.
CREATE TABLE scores (
    version_id integer,
    article_id text COLLATE "C",
    stamp integer NOT NULL,
    corpus text NOT NULL,
    outlet text NOT NULL,
    day date,
    scores double precision[] NOT NULL,  -- in the version's order of names; NULL where there is no evidence
    basis text NOT NULL,
    model_id text COLLATE "C",
    topics integer[] NOT NULL,  -- those that make up most of it, the main one first
    topic_shares real[] NOT NULL,
    PRIMARY KEY (version_id, article_id)
);
CREATE INDEX ON scores (version_id, day);
CREATE INDEX ON scores (version_id, (topics[1]), (topic_shares[1]) DESC);

-- Counts and sums, because a period's impact cannot be had from daily impacts.
CREATE TABLE outlet_days (
    version_id integer,
    day date,
    corpus text,
    outlet text,
    name text,
    articles integer NOT NULL,
    total double precision NOT NULL,
    squares double precision NOT NULL,
    low integer NOT NULL,
    high integer NOT NULL,
    PRIMARY KEY (version_id, day, corpus, outlet, name)
);

CREATE TABLE topic_days (
    version_id integer,
    day date,
    model_id text COLLATE "C",
    topic integer,
    articles double precision NOT NULL,
    PRIMARY KEY (version_id, day, model_id, topic)
);

-- What each outlet wrote about in a day. Arrays, since a row for each topic would outnumber the articles.
CREATE TABLE topic_outlets (
    version_id integer,
    day date,
    model_id text COLLATE "C",
    outlet text,
    articles integer NOT NULL,
    topics integer[] NOT NULL,
    thousandths integer[] NOT NULL,  -- of an article, on each of the topics
    PRIMARY KEY (version_id, day, model_id, outlet)
);

-- One row: what readers see.
CREATE TABLE live (
    single boolean PRIMARY KEY DEFAULT true CHECK (single),
    version_id integer REFERENCES versions,
    previous_version_id integer REFERENCES versions,
    fingerprint text,  -- of the inputs at the last switch; it differs from the version's after a rollback
    index_generation text,  -- NULL while the index needs building
    index_version_id integer REFERENCES versions
);
INSERT INTO live DEFAULT VALUES;
