-- The days whose alerts are settled. A digest's text is not kept, so a removed article leaves it too.
CREATE TABLE digests (
    day date PRIMARY KEY,
    version_id integer NOT NULL,  -- the version itself may be deleted since
    made_at timestamptz NOT NULL DEFAULT now()
);

-- When a digest first ran each saved search. Older matches are history, and raise no alert.
CREATE TABLE watches (
    search text,
    query text,
    first_day date NOT NULL,
    started_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (search)
);

-- The one digest that tells of each match.
CREATE TABLE alerts (
    search text,
    article_id text COLLATE "C",
    day date NOT NULL REFERENCES digests ON DELETE CASCADE,
    PRIMARY KEY (search, article_id)
);
CREATE INDEX ON alerts (day);

CREATE TABLE deliveries (
    message text,
    destination text,  -- a slow hash of the address, which holds a secret
    sent_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (message, destination)
);
