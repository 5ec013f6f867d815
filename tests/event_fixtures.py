"""Synthetic articles on three protests, one of them reprinted, so that tests know the expected counts."""

MARCH_SENTENCE = (
    "Thousands of protesters marched through the capital on Monday, chanting slogans against the new tax."
)
_BACKGROUND_TEXT = (
    "The levy was announced in January. It applies to fuel, bread and bus fares from next month. "
    "Economists expect it to raise two billion a year. The finance ministry declined to comment."
)


def make_article(slug, source, day, title, text, language="en"):
    """Return an import row that `source` published on `day` of March 2024."""
    return {
        "url": f"https://{source}/{slug}",
        "source": source,
        "language": language,
        "published_at": f"2024-03-{day:02}T09:00:00+00:00",
        "title": title,
        "text": text,
    }


def make_articles():
    """Return five rows. The march is in two outlets on the 5th, and in the first of them again on the 6th."""
    march_title_and_text = ("Protesters march against the tax", f"{MARCH_SENTENCE} {_BACKGROUND_TEXT}")
    return [
        make_article("march", "civic.example", 5, *march_title_and_text),
        make_article("march", "grim.example", 5, *march_title_and_text),
        make_article("march-again", "civic.example", 6, *march_title_and_text),
        make_article(
            "nurses",
            "civic.example",
            6,
            "Striking nurses protest outside the hospital",
            "Hundreds of striking nurses picketed the hospital and held a protest rally to demand higher pay.",
        ),
        make_article(
            "miting",
            "vesti.example",
            6,
            "В городе прошел митинг протеста",
            "Сотни жителей вышли на митинг против повышения тарифов. Полиция задержала участников акции протеста.",
            "ru",
        ),
    ]
