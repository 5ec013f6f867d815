-- The days whose nightly run went through. The next run catches up from the last one.
CREATE TABLE nights (
    day date PRIMARY KEY,
    finished_at timestamptz NOT NULL DEFAULT now()
);
