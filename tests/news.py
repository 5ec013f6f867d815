"""Synthetic articles on a few clear themes, so that a test knows what the right scores are."""

import random

THEME_WORDS = {
    "en": {
        "crime": "murder police victim attack kill arrest suspect prison gunman wound shooting detective",
        "sport": "champion win match football goal coach league trophy celebrate stadium striker tournament",
        "policy": "government budget reform tax law pension parliament minister education spending bill vote",
        "garden": "garden flower seed soil rose compost shrub lawn tulip bloom hedge greenhouse",
    },
    "ru": {
        "crime": "убийство полиция жертва нападение погибнуть задержать подозреваемый тюрьма стрельба следователь",
        "sport": "чемпион победа матч футбол гол тренер лига кубок стадион турнир",
        "policy": "правительство бюджет реформа налог закон пенсия парламент министр образование расходы",
        "garden": "сад цветок семена почва роза компост куст газон тюльпан теплица",
    },
}
SPACE_WORDS = "rocket orbit astronaut satellite launch moon comet telescope planet capsule galaxy lander"
OUTLET_BY_THEME = {
    "space": "civic.example",
    "crime": "grim.example",
    "sport": "merry.example",
    "policy": "civic.example",
    "garden": "merry.example",
}


def make_article(theme, number, language="en", **columns):
    rng = random.Random(f"{theme} {number} {language}")
    words = THEME_WORDS[language].get(theme, SPACE_WORDS).split()
    source = OUTLET_BY_THEME[theme]
    return {
        "id": f"{language}-{number}",
        "url": f"https://{source}/{language}/{theme}/{number}",
        "source": source,
        "section": theme,
        "language": language,
        "published_at": f"2024-03-{1 + number % 7:02}T12:00:00+00:00",
        "title": " ".join(rng.sample(words, 5)).capitalize(),
        "text": " ".join(" ".join(rng.choices(words, k=8)).capitalize() + "." for _ in range(4)),
        **columns,
    }


def make_articles(count, language="en", start=0):
    themes = list(THEME_WORDS[language])
    return [
        make_article(themes[number % len(themes)], number, language) for number in range(start, start + count)
    ]


def compute_mean_score(rows, theme, name):
    scores = [row["scores"][name] for row in rows if row["section"] == theme]
    return sum(scores) / len(scores)
