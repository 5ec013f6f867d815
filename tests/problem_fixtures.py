"""Synthetic negative news about three problems, each in two towns, so that the expected problem list is known."""

import random

from tests import news

PROBLEM_TERMS = {
    "suicide": ["suicide", "depression"],
    "famine": ["famine", "drought"],
    "corruption": ["corruption", "bribery"],
}
TOWNS_BY_PROBLEM = {
    "suicide": ["daegu", "suwon"],
    "famine": ["juba", "baidoa"],
    "corruption": ["bucharest", "lagos"],
}
ARTICLES_PER_TOWN = 12


def make_article(problem, town, number):
    """Return an import row. Famine is dated on the last two days of a week, and the other problems on all seven."""
    rng = random.Random(f"{town} {number}")
    terms = PROBLEM_TERMS[problem]
    negative_words = news.THEME_WORDS["en"]["crime"].split()
    day = 6 + number % 2 if problem == "famine" else 1 + number % 7
    return {
        "url": f"https://{town}.example/{problem}/{number}",
        "source": f"{town}.example",
        "section": "society",
        "language": "en",
        "published_at": f"2024-03-{day:02}T13:00:00+00:00",
        "title": f"{terms[0].title()} in {town.title()}",
        "text": " ".join(
            f"The {term} of {town.title()} was a {rng.choice(negative_words)}, and many are dead."
            for term in rng.sample(terms * 2, 4)
        ),
    }


def make_articles():
    """Return ARTICLES_PER_TOWN import rows for each town of each problem."""
    return [
        make_article(problem, town, number)
        for problem, towns in TOWNS_BY_PROBLEM.items()
        for town in towns
        for number in range(ARTICLES_PER_TOWN)
    ]
