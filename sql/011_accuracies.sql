-- The last cross-validation of each criterion or class on its labels.
CREATE TABLE accuracies (
    name text PRIMARY KEY,
    version integer NOT NULL,
    labels integer NOT NULL,
    roc_auc double precision NOT NULL,
    roc_auc_low double precision NOT NULL,
    roc_auc_high double precision NOT NULL,
    f1 double precision NOT NULL
);
