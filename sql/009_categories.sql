-- Each training's model. Which article is in which category is in `tags`, with the language as the scope.
CREATE TABLE category_models (
    version integer PRIMARY KEY,
    language text NOT NULL,
    live boolean NOT NULL DEFAULT false,
    fingerprint text NOT NULL UNIQUE,  -- of the report and the arrays, so that a repeated training adds nothing
    report text NOT NULL,  -- the settings, sections and rounds, as JSON
    arrays bytea NOT NULL,
    trained_at timestamptz NOT NULL DEFAULT now()
);
CREATE UNIQUE INDEX ON category_models (language) WHERE live;

-- Posts are counted, and a category's members listed, without reading every article.
CREATE INDEX ON articles (id) WHERE corpus = 'posts';
CREATE INDEX ON articles ((corpus <> 'posts'), published_at DESC NULLS LAST, id);
