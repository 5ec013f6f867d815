"""Tests of language detection."""

import pytest

from pressgauge.text.languages import detect

HEADLINES = [
    ("en", "Floods force thousands from their homes"),
    ("en", "PRESIDENT SIGNS THE NEW BUDGET"),
    ("en", "Fires spread in Los Angeles."),
    ("es", "El fuego se extiende por Los Angeles"),
    ("de", "Die Post will Geld"),
    ("fr", "Accident grave sur la route"),
    ("ru", "В Алматы выросли цены на хлеб"),
    ("ru", "Компания «Қазақстан темір жолы» повысила цены на билеты"),
    ("kk", "Алматыда нан бағасы қымбаттады"),
    ("uk", "У Києві зросли ціни на хліб"),
    ("bg", "Цените на хляба в София ще се повишат"),
    ("ko", "서울에서 빵 가격이 올랐다"),
    ("th", "ราคาขนมปังในกรุงเทพเพิ่มขึ้น"),
]


@pytest.mark.parametrize(("language", "headline"), HEADLINES)
def test_the_language_of_a_headline_is_detected(language, headline):
    assert detect([headline]) == [language]


@pytest.mark.parametrize("text", ["", " \n", "12:30 — 45%", "🔥🔥", "https://example.org/latest-news"])
def test_a_text_without_words_is_undetermined(text):
    assert detect([text]) == ["und"]


def test_a_first_line_in_another_language_is_outweighed():
    text = "Breaking news\n" + "Жители города жалуются на рост цен и перебои с водой. " * 5
    assert detect([text]) == ["ru"]


def test_the_fast_path_samples_words_beyond_the_first_line():
    text = (
        "Breaking news from our own correspondent\n" + "Жители города жалуются на рост цен и на воду. " * 30
    )
    assert detect([text, "12 345 " * 200]) == ["ru", "und"]
