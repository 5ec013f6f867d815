"""The starter terms: labels written by a language model, on which the classifier trains until users add theirs."""

import tomllib
from collections.abc import Mapping
from functools import cache
from importlib.resources import files

STARTER_LANGUAGES = ("en", "ko", "ru")


@cache
def load_starter_labels(language: str) -> Mapping[str, bool]:
    """Return whether each starter term is social. A `language` without a list gets the terms of all the lists."""
    if language not in STARTER_LANGUAGES:
        return {
            term: is_social
            for starter_language in STARTER_LANGUAGES
            for term, is_social in load_starter_labels(starter_language).items()
        }
    terms_by_kind = tomllib.loads(files(__name__).joinpath(f"{language}.toml").read_text(encoding="utf-8"))
    return {
        term.replace("_", " "): kind == "social"
        for kind, terms in terms_by_kind.items()
        for term in terms.split()
    }
