"""Event detection: finds the articles that report a kind of event, and the sentences that are the evidence."""
