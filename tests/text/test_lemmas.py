"""Tests of lemmatization and part-of-speech tagging."""

import subprocess
import sys
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pressgauge.text import lemmas, russian, stream_builder, tokenizer
from pressgauge.text.lemmas import MissingLanguageError, is_installed, lemmatize, tag_parts_of_speech
from pressgauge.text.streams import SEPARATOR_TOKENS

# Stored streams depend on these: a change to any of them needs a new `lemmas.LEMMATIZER_VERSION`.
EXAMPLES = [
    ("en", "Fires spread in Los Angeles. Two died", "fire spread , los angeles . die"),
    ("en", "The world’s states said they didn't back the bill", "world state , bill"),
    ("en", "Police killed\r\n\r\nProtesters marched", "police kill . protester march"),
    ("en", "Sen. John F. Smith met U.S. officials", "john , smith meet us official"),
    ("en", "WHO warns us of Covid-19, and who cares?", "who warn , covid-19 , care"),
    ("en", "Prices rose 3.5% overnight", "price rise , overnight"),
    ("en", "Visit https://example.org/a.b. Write to desk@example.org, friends", "visit . write , friend"),
    ("en", "govern\u00adment\u00a0ﬁres", "government fire"),
    ("ru", "Как сообщает агентство, в Москве горели жилые дома.", "агентство , москва гореть жилой дом"),
    ("ru", "Учёные нашли 5 тыс. монет! Ученых наградили", "ученый найти , монета . ученый наградить"),
    ("ru", "Премьер-министр А.Б. Иванов купил Apple", "премьер-министр , иванов купить apple"),
    ("ru", "Школа № 5 потратила деньги в тенге", "школа , потратить деньги , тенге"),
    ("en", "Pence and Sanders met Wilders", "pence , sanders meet wilders"),
    ("en", "Singing stars deny doping", "sing star deny doping"),
    ("en", "Sessions Quits\nCritics blamed Jeff Sessions.", "sessions quit . critic blame jeff sessions"),
    ("en", "Banks to Cut More Jobs\nBanks cut jobs", "bank , cut , job . bank cut job"),
    ("ru", "Песков похвалил онлайн-проекты блогеров", "песков похвалить онлайн-проект блогер"),
    ("kk", "Қазақстанның мектептерінде және ауылдарда жолдар", "қазақстан мектеп , ауыл жол"),
    ("ko", "서울에서 빵 가격이 올랐다. 경찰은 조사했다", "서울 , 빵 가격 , 오르다 . 경찰 , 조사"),
    ("th", "ราคาน้ำมันและขนมปัง", "ราคา น้ำมัน , ขนมปัง"),
    ("fr", "L’économie des villes", "économie , ville"),
    ("zh", "北京大学", "北京 , 京大 , 大学"),
    ("ja", "東京のホテルで2024年火災", "東京 , ホテル , 年火 , 火災"),
    ("de", "Die Preise steigen, 2024 auch.", "preis steigen"),
    ("hi", "दिल्ली में बारिश। सड़कें बंद", "दिल्ली , बारिश . सड़क बंद"),
    ("en", "It was 12, and so on...", ""),
    ("und", "", ""),
]
TEXT_FRAGMENTS = st.sampled_from(
    ["fire", "The", "U.S.", "дома", "и", "น้ำ", "東京", "서울", "3", ".", ",", "-", "'", " ", "\n", "…"]
)
TEXTS = st.lists(TEXT_FRAGMENTS | st.text(max_size=3), max_size=20).map("".join)


@pytest.mark.parametrize(("language", "text", "expected"), EXAMPLES)
def test_example_texts_give_their_stored_streams(language, text, expected):
    assert lemmatize([text], language) == [expected]


@settings(derandomize=True, deadline=None)
@given(TEXTS, st.sampled_from(["en", "ru", "kk", "ko", "th", "de", "und"]))
def test_separators_occur_singly_between_lowercase_lemmas(text, language):
    [stream] = lemmatize([text], language)
    tokens = stream.split()
    assert " ".join(tokens) == stream == stream.lower()
    assert "\0" not in stream
    assert all(token in SEPARATOR_TOKENS or not SEPARATOR_TOKENS & set(token) for token in tokens)
    assert not stream or not any({*pair} <= SEPARATOR_TOKENS for pair in pairwise([".", *tokens, "."]))


def test_a_full_cache_changes_no_stream(monkeypatch):
    monkeypatch.setattr(stream_builder, "_MAX_CACHE_BYTES", 3)
    text = " ".join(f"word{index}" for index in range(10))
    assert lemmatize([text] * 2, "und") == [text] * 2
    assert lemmatize(["word3 word11"], "und") == ["word3 word11"]
    assert lemmas._require_lemmatizer("und").stream_builder._fragment_bytes == b"word3 word11 "


def test_an_oversized_word_becomes_a_gap():
    assert lemmatize([f"fire {'ab' * 100_000} smoke"], "en") == ["fire , smoke"]


@pytest.mark.slow
def test_a_language_loads_only_its_own_library():
    script = """
import sys
from pressgauge.text.lemmas import lemmatize
lemmatize(["fires"], "en")
assert "simplemma" in sys.modules and "pymorphy3" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize("convert_case", [str.title, str.upper])
@pytest.mark.parametrize(
    ("language", "text"),
    [("en", "police killed kids as banks cut jobs and wars spread"), ("ru", "учёные нашли древние монеты")],
)
def test_capitalization_does_not_change_lemmas(language, text, convert_case):
    assert lemmatize([convert_case(text)], language) == lemmatize([text], language)


def test_a_stream_does_not_depend_on_its_batch(monkeypatch):
    texts = [text for language, text, _ in EXAMPLES if language == "en"] + ["", "\ud800 fire"]
    expected = [lemmatize([text], "en")[0] for text in texts]
    assert lemmatize(texts, "en") == expected
    monkeypatch.setattr(tokenizer, "_CHARACTER_BATCH_SIZE", 60)
    assert lemmatize(texts, "en") == expected
    assert lemmatize([], "en") == []


def test_the_russian_fast_path_matches_a_full_parse():
    known_words = [
        word for prefix in ("бере", "наил", "свое", "учен") for word in russian._dictionary.words.keys(prefix)
    ]
    assert len(known_words) > 500
    for word in known_words:
        expected = russian._choose_likeliest_lemma(word).replace("ё", "е")
        assert russian._compute_normal_form(word).replace("ё", "е") == expected


@pytest.mark.parametrize(
    ("language", "terms"),
    [
        ("en", ["government", "putin", "deny", "nuclear", "nuclear weapon"]),
        ("ru", ["закон", "москва", "купить", "ядерный", "северный поток"]),
        ("ko", ["가격", "서울", "오르다", "아름답다", "소비자 물가"]),
        ("th", ["ราคา", "ไทย", "สร้าง", "ดี", "ราคา น้ำมัน"]),
    ],
)
def test_parts_of_speech_are_tagged(language, terms):
    assert tag_parts_of_speech(terms, language) == ["noun", "proper noun", "verb", "adjective", "noun"]


def test_a_missing_extra_stops_only_its_language(monkeypatch):
    assert is_installed("ko")
    monkeypatch.setitem(sys.modules, "kiwipiepy", None)
    assert not is_installed("ko")
    with pytest.raises(MissingLanguageError, match=r"pressgauge\[korean\]"):
        lemmatize(["서울"], "ko")
    assert lemmatize(["fires"], "en") == ["fire"]


@pytest.mark.slow
def test_nothing_is_written_to_the_home_directory(tmp_path):
    script = (
        "from pressgauge.text.lemmas import lemmatize; lemmatize(['ราคา'], 'th'); lemmatize(['서울'], 'ko')"
    )
    subprocess.run([sys.executable, "-c", script], check=True, env={"HOME": str(tmp_path)})
    assert not list(tmp_path.iterdir())
