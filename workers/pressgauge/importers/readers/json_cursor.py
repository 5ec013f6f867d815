"""A cursor over JSON of any length that holds one value in memory at a time.

The standard library parses the values. Streaming parsers reject the NaN that pandas writes, and report no line
numbers.
"""

import json
import re
from collections.abc import Iterator
from typing import IO

from pressgauge.importers.readers.records import MAX_RECORD_LENGTH, UnreadableFileError

_CHUNK_SIZE = 2**20
_MAX_TOKEN_LENGTH = 20  # a number or a literal this close to the end of the buffer may be truncated
_NON_WHITESPACE_PATTERN = re.compile(r"[^ \t\r\n]")
_DECODER = json.JSONDecoder(strict=False)


class JsonCursor:
    """A position in a JSON text stream, on line `line`. Its methods raise UnreadableFileError on invalid JSON."""

    def __init__(self, file: IO[str]) -> None:
        self.line = 1
        self._file = file
        self._buffer = ""
        self._position = 0

    def peek_character(self) -> str:
        """Return the next non-whitespace character without consuming it, or an empty string at the end of the file."""
        while not (match := _NON_WHITESPACE_PATTERN.search(self._buffer, self._position)):
            self._advance_position(len(self._buffer))
            if not self._fill_buffer():
                return ""
        self._advance_position(match.start())
        return match[0]

    def peek_value(self) -> object:
        """Return the next value without consuming it, or None if it is invalid or does not fit in the buffer."""
        self.peek_character()
        if len(self._buffer) - self._position < _CHUNK_SIZE:
            self._fill_buffer()
        try:
            return _DECODER.raw_decode(self._buffer, self._position)[0]
        except ValueError, RecursionError:
            return None

    def read_value(self) -> object:
        """Consume and return the next value, which must be shorter than MAX_RECORD_LENGTH characters."""
        self.peek_character()
        while True:
            try:
                value, end = _DECODER.raw_decode(self._buffer, self._position)
            except json.JSONDecodeError as error:
                is_truncated = self._is_near_end(error.pos) or error.msg.startswith("Unterminated")
                if not (is_truncated and self._fill_buffer()):
                    line_offset = self._buffer.count("\n", self._position, error.pos)
                    raise self._build_syntax_error(line_offset) from None
            except RecursionError, ValueError:
                raise UnreadableFileError(
                    f"line {self.line}: a value is nested too deeply, or a number is too long; remove it"
                ) from None
            else:
                if not (self._is_near_end(end) and self._fill_buffer()):
                    self._advance_position(end)
                    return value

    def iter_item_lines(self) -> Iterator[int]:
        """Yield the line of each item of the next array. The caller must read or skip the item before resuming."""
        return self._iter_container("[", "]")

    def iter_array_values(self) -> Iterator[tuple[int, object]]:
        """Yield the line and the value of each item of the next array."""
        return ((line, self.read_value()) for line in self.iter_item_lines())

    def iter_object_keys(self) -> Iterator[str]:
        """Yield each key of the next object. The caller must read or skip its value before resuming."""
        for _ in self._iter_container("{", "}"):
            key = self.read_value()
            self._consume_character(":")
            yield str(key)

    def skip_value(self) -> None:
        """Consume the next value. It may exceed MAX_RECORD_LENGTH if none of its direct children does."""
        if self.peek_character() in ("[", "{"):
            for _ in self.iter_item_lines() if self.peek_character() == "[" else self.iter_object_keys():
                self.read_value()
        else:
            self.read_value()

    def _iter_container(self, opening_bracket: str, closing_bracket: str) -> Iterator[int]:
        self._consume_character(opening_bracket)
        while self.peek_character() != closing_bracket:
            yield self.line
            if self.peek_character() != closing_bracket:
                self._consume_character(",")
        self._consume_character(closing_bracket)

    def _consume_character(self, expected: str) -> None:
        if self.peek_character() != expected:
            raise self._build_syntax_error(0)
        self._position += 1

    def _advance_position(self, position: int) -> None:
        self.line += self._buffer.count("\n", self._position, position)
        self._position = position

    def _is_near_end(self, position: int) -> bool:
        return len(self._buffer) - position < _MAX_TOKEN_LENGTH

    def _fill_buffer(self) -> bool:
        """Append the next chunk of the file to the buffer. Return False at the end of the file."""
        unread_length = len(self._buffer) - self._position
        if unread_length >= MAX_RECORD_LENGTH:
            raise UnreadableFileError(
                f"line {self.line}: a value reaches the limit of {MAX_RECORD_LENGTH:,} characters; "
                "shorten or remove it"
            )
        if chunk := self._file.read(min(max(_CHUNK_SIZE, unread_length), MAX_RECORD_LENGTH - unread_length)):
            self._buffer = self._buffer[self._position :] + chunk
            self._position = 0
        return bool(chunk)

    def _build_syntax_error(self, line_offset: int) -> UnreadableFileError:
        return UnreadableFileError(
            f"line {self.line + line_offset}: the JSON is invalid or truncated there; fix it, or save it again"
        )
