"""Tests of the Telegram export reader."""

import json
from datetime import UTC, datetime

import pytest

from pressgauge.errors import UserError

MESSAGE_FIELDS = {
    "type": "message",
    "date": "2020-08-06T03:00:00",
    "date_unixtime": "1596650400",
    "from": "AUTHOR",
}
MESSAGES = [
    {"id": 1, "type": "service", "action": "create_channel", "title": "City", "text": ""},
    {"id": 2, **MESSAGE_FIELDS, "text": ["Bread ", {"type": "bold", "text": "costs"}, " more"]},
    {"id": 3, **MESSAGE_FIELDS, "photo": "photos/1.jpg", "text": ""},
]
CHANNEL = {"name": "City", "type": "public_channel", "id": 77, "messages": MESSAGES}
PRIVATE_CHAT = {
    "name": "SECRET",
    "type": "personal_chat",
    "id": 5,
    "messages": [{"id": 9, **MESSAGE_FIELDS, "text": "SECRET"}],
}


@pytest.mark.parametrize("indent", [None, 1])
def test_a_channel_gives_posts_without_their_authors(file_reader, indent):
    service, post, photo = file_reader(json.dumps(CHANNEL, indent=indent))
    article = post.article
    assert (article.text, article.source, article.corpus) == ("Bread costs more", "City", "posts")
    assert article.published_at == datetime(2020, 8, 5, 18, tzinfo=UTC)
    assert (service.reason, photo.location) == ("it is a service message", "channel 77, message 3")
    assert "AUTHOR" not in repr(post)


def test_a_post_id_is_independent_of_the_channel_name_and_the_corpus(file_reader):
    original_article = file_reader(json.dumps(CHANNEL))[1].article
    renamed_article = file_reader(json.dumps(CHANNEL | {"name": "Town"}), corpus="news")[1].article
    assert (renamed_article.id, renamed_article.corpus) == (original_article.id, "news")


def test_an_account_gives_its_channels_and_nothing_of_its_private_chats(file_reader):
    account = {
        "about": "Your data",
        "personal_information": {"first_name": "SECRET"},
        "contacts": {"list": [{"first_name": "SECRET"}]},
        "chats": {
            "about": "Chats",
            "list": [PRIVATE_CHAT, CHANNEL, PRIVATE_CHAT | {"type": "saved_messages"}],
        },
        "left_chats": {"about": "Left", "list": [CHANNEL | {"id": 78}]},
    }
    rows = file_reader(json.dumps(account, indent=1))
    assert len({row.article.id for row in rows if hasattr(row, "article")}) == 2
    private_locations = [row.location for row in rows if "private chat" in getattr(row, "reason", "")]
    assert private_locations == ["chats, number 1", "chats, number 3"]
    assert "SECRET" not in repr(rows)


def test_messages_before_the_chat_type_are_rejected(file_reader):
    with pytest.raises(UserError, match="as Telegram saved it"):
        file_reader(json.dumps(PRIVATE_CHAT, sort_keys=True))
