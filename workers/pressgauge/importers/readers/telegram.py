"""Reader for Telegram Desktop's JSON export. It never yields message authors or private chats."""

import re

from pressgauge.articles import POSTS_CORPUS
from pressgauge.importers.readers.json_cursor import JsonCursor
from pressgauge.importers.readers.records import BadRow, FileRecord, RecordIterator, UnreadableFileError

_IMPORTABLE_CHAT_TYPES = ("public_channel", "private_channel", "public_supergroup")
_ACCOUNT_EXPORT_PATTERN = re.compile(
    r'"(personal_information|left_chats)":\s*\{|"chats":\s*\{\s*"(about|list)"'
)
_CHAT_EXPORT_PATTERN = re.compile(
    r'"type":\s*"(\w+_(channel|supergroup|group|chat)|saved_messages)"|"date_unixtime":'
)
_MESSAGES_KEY_PATTERN = re.compile(r'"messages":\s*\[')


def is_export(sample_text: str) -> bool:
    """Return whether a file that begins with `sample_text` is a Telegram export of a chat or an account."""
    return sample_text.lstrip().startswith("{") and bool(
        _ACCOUNT_EXPORT_PATTERN.search(sample_text)
        or (_MESSAGES_KEY_PATTERN.search(sample_text) and _CHAT_EXPORT_PATTERN.search(sample_text))
    )


def read_posts(cursor: JsonCursor) -> RecordIterator:
    """Yield a record or a BadRow for each message in the chat or account export at `cursor`.

    A private chat yields one BadRow in total.
    """
    while cursor.peek_character():
        yield from _read_chat(cursor)


def _read_chat(cursor: JsonCursor, *, location: str = "") -> RecordIterator:
    chat: dict[str, object] = {}
    for key in cursor.iter_object_keys():
        if key in ("name", "type", "id"):
            chat[key] = cursor.read_value()
        elif key == "messages":
            yield from _read_messages(cursor, chat, location)
        elif key in ("chats", "left_chats") and not location:
            yield from _read_chat_list(cursor, key)
        else:
            cursor.skip_value()


def _read_chat_list(cursor: JsonCursor, section: str) -> RecordIterator:
    for key in cursor.iter_object_keys():
        if key == "list":
            for chat_number, _ in enumerate(cursor.iter_item_lines(), start=1):
                yield from _read_chat(cursor, location=f"{section}, number {chat_number}")
        else:
            cursor.skip_value()


def _read_messages(cursor: JsonCursor, chat: dict[str, object], location: str) -> RecordIterator:
    if not {"type", "id"} <= chat.keys():
        raise UnreadableFileError(
            f"line {cursor.line}: messages come before their chat's type and id; "
            "use the file as Telegram saved it"
        )
    if chat["type"] not in _IMPORTABLE_CHAT_TYPES:
        yield BadRow(
            cursor.line,
            "it is a private chat; only channels and public groups are read",
            explicit_location=location,
        )
        cursor.skip_value()
        return
    for line, message in cursor.iter_array_values():
        if isinstance(message, dict) and "id" in message:
            yield _parse_message(line, message, chat)
        else:
            yield BadRow(line, "it is not a message; use the file as Telegram saved it")


def _parse_message(line: int, message: dict[str, object], chat: dict[str, object]) -> FileRecord | BadRow:
    location = f"channel {chat['id']}, message {message['id']}"
    if message.get("type") == "service":
        return BadRow(line, "it is a service message", message["id"], location)
    if not (text := _flatten_text(message.get("text"))).strip():
        return BadRow(line, "it is a message without text", message["id"], location)
    fields = {
        "id": message["id"],
        "url": f"https://t.me/c/{chat['id']}/{message['id']}",  # unlike the name, it never changes
        "source": chat.get("name") or f"Telegram {chat['id']}",
        "text": text,
        # `date` is in the time zone of the exporting computer; old exports have nothing else.
        "published_at": message.get("date_unixtime") or message.get("date"),
    }
    return FileRecord(line, fields, location, corpus=POSTS_CORPUS)


def _flatten_text(text: object) -> str:
    """Return `text` as a plain string. Formatted text is a list of strings and of objects with a `text` key."""
    parts = (
        part.get("text") if isinstance(part, dict) else part
        for part in (text if isinstance(text, list) else [text])
    )
    return "".join(part for part in parts if isinstance(part, str))
