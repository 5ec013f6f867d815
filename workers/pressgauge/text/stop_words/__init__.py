"""Stop word lists: one file for each language that needs its own."""

from importlib.resources import files


def load_stop_words(language: str) -> frozenset[str]:
    """Return the words in the file for the code `language`, or an empty set if there is no such file."""
    matching_files = (file for file in files(__package__).iterdir() if file.name == f"{language}.txt")
    return frozenset(word for file in matching_files for word in file.read_text(encoding="utf-8").split())
