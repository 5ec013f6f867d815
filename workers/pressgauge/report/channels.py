"""Sends a message to one Apprise URL. The URL holds secrets, so no part of it is logged or put in an error."""

import hashlib
import logging
import re
from dataclasses import dataclass, field
from functools import cached_property
from urllib.parse import unquote

from apprise import Apprise, AppriseAsset, NotifyBase, NotifyFormat, NotifyType
from apprise.attachment.memory import AttachMemory

_TIMEOUT_SECONDS = 120

# Apprise's log records contain URLs and response bodies.
logging.getLogger("apprise").propagate = False


@dataclass(frozen=True)
class NotificationMessage:
    """A message as plain `text` and, optionally, as a full `html` page."""

    subject: str
    text: str
    html: str | None = None
    attachment_name: str = ""  # for a channel that takes `html` only as a file
    is_failure: bool = False


@dataclass(frozen=True)
class NotificationChannel:
    """One entry of the `notify_urls` setting."""

    number: int  # 1-based position in `notify_urls`
    url: str = field(repr=False)

    @property
    def name(self) -> str:
        """A label that is safe to log, such as `destination 1 (Slack)`."""
        return f"destination {self.number}" + (f" ({self._service.service_name})" if self._service else "")

    @cached_property
    def url_hash(self) -> str:
        """The stored identifier of `url`. The hash is slow, so that a password cannot be brute-forced from it."""
        return hashlib.scrypt(self.url.encode(), salt=b"pressgauge", n=2**14, r=8, p=1, dklen=16).hex()

    def send_message(self, message: NotificationMessage) -> str | None:
        """Send `message`. Return None on success, else an error message that contains no part of `url`."""
        service = self._service
        if service is None:
            return "it is not a URL that Apprise supports"
        # Email accepts a full page. A chat that accepts HTML allows only a few tags and a few lines.
        accepts_page = (
            service.resolve_format() == NotifyFormat.HTML and service.body_maxlen >= NotifyBase.body_maxlen
        )
        html_body = message.html if accepts_page else None
        attachment = None
        if message.html and not accepts_page and service.attachment_support:
            attachment = AttachMemory(message.html, message.attachment_name, "text/html")
        result = Apprise(service).notify(
            html_body or message.text,
            message.subject,
            NotifyType.FAILURE if message.is_failure else NotifyType.INFO,
            NotifyFormat.HTML if html_body else NotifyFormat.TEXT,
            attach=attachment,
            timeout=_TIMEOUT_SECONDS,
            log_level=logging.WARNING,
        )
        if result:
            return None
        error_message = next((record.message for record in result.logs()), "it did not respond")
        return self._redact_url_parts(error_message).rstrip(".")

    @cached_property
    def _service(self) -> NotifyBase | None:
        asset = AppriseAsset(app_id="Pressgauge", app_desc="Pressgauge", image_url_mask="", image_url_logo="")
        try:
            return Apprise.instantiate(self.url, asset)
        except ValueError:
            return None

    def _redact_url_parts(self, text: str) -> str:
        schemeless_url = self.url.partition("://")[2]
        url_words = set(re.findall(r"[^\W_]+", f"{schemeless_url} {unquote(schemeless_url)}".casefold()))
        return re.sub(r"[^\W_]+", lambda match: "…" if match[0].casefold() in url_words else match[0], text)
