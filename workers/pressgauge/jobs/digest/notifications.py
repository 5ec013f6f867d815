"""Sends the digest, and failure notifications, to each destination in `notify_urls`."""

import logging
import re
import shlex
from datetime import date

from pressgauge.articles import NEWS_CORPUS, Period
from pressgauge.errors import ServerError
from pressgauge.jobs.digest import composing
from pressgauge.jobs.digest.alerts import finalize_alerts
from pressgauge.jobs.workspace import Workspace
from pressgauge.report import rendering
from pressgauge.report.channels import NotificationChannel, NotificationMessage
from pressgauge.report.formatting import escape_markup
from pressgauge.store import alerts, scoring_versions

log = logging.getLogger(__name__)

_URL_CREDENTIALS_PATTERN = re.compile(r"(?<=://)[^/\s]*@")


def list_channels(workspace: Workspace) -> list[NotificationChannel]:
    """Return a channel for each URL in the `notify_urls` of `workspace`."""
    return [NotificationChannel(number, url) for number, url in enumerate(workspace.notify_urls, 1)]


def send_nightly_digest(workspace: Workspace, day: date) -> None:
    """Finalize the alerts of `day`, and send its digest to any channels. For a nightly run, not for a backfill."""
    if scoring_versions.load_active_state(workspace.database).version_id is None:
        log.warning("There is no digest of %s, because nothing is scored yet", day)
    else:
        send_period_digest(workspace, Period(day, day))


def send_period_digest(workspace: Workspace, period: Period, corpus: str = NEWS_CORPUS) -> int:
    """Send the digest of `corpus` for `period` to the channels that lack it, and return how many those were.

    A digest that is sent before its last day has ended does not count as the final one.
    Raise ServerError if any channel fails, after trying all of them.
    """
    database = workspace.database
    window = composing.create_window(workspace, period, corpus)
    date_range = window.date_range
    has_ended = date_range.last < window.today
    is_nightly = has_ended and len(date_range) == 1
    # This text is stored in `deliveries`, so rewording it would send old digests again.
    delivery_key = f"digest of {corpus} from {date_range.first} to {date_range.last}"
    if not has_ended:
        delivery_key += f", on {window.today}"
    if is_nightly:
        finalize_alerts(window)
    with database.acquire_lock(delivery_key):
        delivered_hashes = alerts.load_delivered_destinations(database, delivery_key)
        pending_channels = [
            channel for channel in list_channels(workspace) if channel.url_hash not in delivered_hashes
        ]
        if not pending_channels:
            return 0
        digest = composing.build_digest(window, finalized_only=is_nightly)
        message = NotificationMessage(
            subject=rendering.format_subject(digest),
            text=rendering.render_summary(digest),
            html=rendering.render_page(digest),
            attachment_name=f"digest-{date_range.last}.html",
        )
        error_messages = []
        for channel in pending_channels:
            if error_message := channel.send_message(message):
                error_messages.append(f"{channel.name}: {error_message}")
            else:
                alerts.record_delivery(database, delivery_key, channel.url_hash)
                log.info("Sent the digest to %s", channel.name)
    if error_messages:
        corpus_option = "" if corpus == NEWS_CORPUS else f" --corpus {shlex.quote(corpus)}"
        raise ServerError(
            f"The digest did not reach {'; '.join(error_messages)}; check notify_urls, then run "
            f"`pressgauge digest --send --from {date_range.first} --to {date_range.last}{corpus_option}`, "
            "which skips the destinations that have it."
        )
    return len(pending_channels)


def send_failure(workspace: Workspace, title: str, detail: str) -> None:
    """Send `title` and `detail` to every channel as a failure notification, with URL secrets redacted.

    It uses none of the workspace's servers, because one may be what failed. A channel's error is only logged.
    """
    channels = list_channels(workspace)

    def redact_secrets(text: str) -> str:
        for channel in channels:
            text = text.replace(channel.url, channel.name)
        return _URL_CREDENTIALS_PATTERN.sub("", text)

    subject = escape_markup(redact_secrets(title))
    body = "\n".join(escape_markup(line, 500) for line in redact_secrets(detail).splitlines()[:20]).strip()
    message = NotificationMessage(subject, body or subject, is_failure=True)
    for channel in channels:
        if error_message := channel.send_message(message):
            log.warning("The failure notification did not reach %s: %s", channel.name, error_message)
