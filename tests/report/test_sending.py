"""Saved searches, and digests sent to a local SMTP server and webhook."""

import base64
import logging
from concurrent.futures import ThreadPoolExecutor
from datetime import date

import pytest
from apprise.plugins.slack import NotifySlack
from lxml import html

from pressgauge import jobs
from pressgauge.errors import ServerError
from tests import news

MALICIOUS_HEADLINE = (
    '<script>alert(1)</script> <!channel> @everyone [win](javascript:x) {{7*7}} "\r\nBcc: x@example.org'
)


def make_flood_article(number, day, **columns):
    published_at = f"2024-03-{day:02}T12:00:00Z"
    return news.make_article(
        "crime", number, **{"title": f"Flood {number}", "published_at": published_at, **columns}
    )


def send_digest(user, day):
    with user.open_workspace() as workspace:
        jobs.digest.notifications.send_nightly_digest(workspace, date(2024, 3, day))


def import_and_process(user, *rows):
    user.import_rows(rows)
    with user.open_workspace() as workspace:
        jobs.pipeline.steps.run_steps(workspace)


def find_alert_line(message):
    return next((line for line in message["message"].splitlines() if line.startswith("Alert")), None)


@pytest.fixture
def set_notify_urls(monkeypatch):
    return lambda *urls: monkeypatch.setenv("PRESSGAUGE_NOTIFY_URLS", " ".join(urls))


def test_saved_searches_are_stored_in_the_settings_and_do_not_affect_scoring(user):
    with user.open_workspace() as workspace:
        scoring_settings = workspace.settings.serialize_scoring_settings()
    user.run_command("searches", "add", "floods", "flood OR паводок", "--threshold", 3)
    assert "flood OR паводок" in (user.directory / "pressgauge.toml").read_text()
    assert "--replace" in user.expect_error("searches", "add", "floods", "rain")
    user.run_command("searches", "add", "floods", "rain", "--replace")
    assert user.run_json("searches", "list") == [{"name": "floods", "query": "rain", "threshold": 1}]
    with user.open_workspace() as workspace:
        assert workspace.settings.serialize_scoring_settings() == scoring_settings
    assert "negativity" in user.expect_error("searches", "add", "bad", "negativty > 0.7")
    assert "empty" in user.expect_error("searches", "add", "bad", " ")
    assert "letters, digits" in user.expect_error("searches", "add", "two words", "rain")
    assert "did you mean 'floods'" in user.expect_error("searches", "remove", "flods")
    user.run_command("searches", "remove", "floods")
    assert user.run_json("searches", "list") == []


def test_each_match_is_reported_once_even_if_it_arrives_late(user, webhook_inbox, set_notify_urls):
    set_notify_urls(webhook_inbox.url)
    user.run_command("searches", "add", "floods", "floods", "--threshold", 2)
    import_and_process(
        user,
        make_flood_article(1, 1),
        make_flood_article(2, 1),
        make_flood_article(3, 2),
        make_flood_article(4, 2),
        make_flood_article(5, 3),
    )
    send_digest(user, 2)
    send_digest(user, 3)
    import_and_process(user, make_flood_article(6, 2), make_flood_article(7, 3))
    for day in (3, 4, 5):
        send_digest(user, day)
    assert list(map(find_alert_line, webhook_inbox.messages)) == [
        "Alert floods: 2 matches",  # excludes 1 March, before the search was first run
        None,  # below the threshold
        "Alert floods: 0 matches, and 3 from earlier days",
        None,
    ]
    assert user.run_json("digest", "--to", "2024-03-04")["alerts"][0]["late"] == 3


def test_a_failed_search_does_not_block_the_digest_and_its_matches_are_reported_later(
    user, webhook_inbox, set_notify_urls, monkeypatch
):
    set_notify_urls(webhook_inbox.url)
    user.run_command("searches", "add", "floods", "flood")
    import_and_process(user, make_flood_article(1, 1))
    with monkeypatch.context() as patch:
        patch.setenv(
            "PRESSGAUGE_SEARCH_URL", "http://" + webhook_inbox.url.partition("@")[2].partition("/")[0]
        )
        send_digest(user, 1)
    send_digest(user, 2)
    assert "not run" in webhook_inbox.messages[0]["message"]
    assert find_alert_line(webhook_inbox.messages[1]) == "Alert floods: 0 matches, and 1 from earlier days"


def test_each_channel_gets_a_digest_once_and_only_failed_channels_are_retried(
    user, mail_inbox, webhook_inbox, set_notify_urls, caplog
):
    caplog.set_level(logging.INFO)
    import_and_process(user, make_flood_article(1, 1))
    set_notify_urls(webhook_inbox.url, "nonsense://s3cr3t", mail_inbox.url)
    webhook_inbox.response_status = 500
    with pytest.raises(ServerError, match=r"destination 1 \(JSON\).*500.*destination 2") as error_info:
        send_digest(user, 1)
    assert len(mail_inbox.messages) == 1
    set_notify_urls(mail_inbox.url, webhook_inbox.url)
    webhook_inbox.response_status = 200
    with ThreadPoolExecutor() as pool:
        list(pool.map(send_digest, [user] * 3, [1] * 3))
    assert "already" in user.invoke_command("digest", "--send").stderr
    assert (len(mail_inbox.messages), len(webhook_inbox.messages)) == (1, 1)
    with user.open_workspace() as workspace:
        stored_rows = [
            workspace.database.fetch_rows(f"SELECT * FROM {table}") for table in ("settings", "deliveries")
        ]
        output = f"{stored_rows} {error_info.value} {caplog.text} {workspace.servers!r}"
    assert "s3cr3t" not in output
    assert "hunter2" not in output


def test_a_malicious_headline_is_escaped_in_every_channel(
    user, mail_inbox, webhook_inbox, set_notify_urls, monkeypatch
):
    monkeypatch.setattr(NotifySlack, "webhook_url", "http://" + webhook_inbox.url.partition("@")[2])
    set_notify_urls(
        mail_inbox.url, webhook_inbox.url, "slack://T1JJ3T3L2/A1BRTD4JD/TIiajkdnlazkcOXrIdevi7FQ/#desk"
    )
    import_and_process(user, make_flood_article(1, 1, title=MALICIOUS_HEADLINE, source="<b>@here</b>"))
    with user.open_workspace() as workspace:
        workspace.database.execute("UPDATE articles SET url = 'javascript:alert(1)'")
    send_digest(user, 1)
    (email,) = mail_inbox.messages
    json_payload, slack_payload = webhook_inbox.messages
    assert (email["Subject"], email["Bcc"]) == ("Pressgauge digest, Friday 1 March 2024", None)
    attachment = base64.b64decode(json_payload["attachments"][0]["base64"]).decode()
    for page in map(html.fromstring, (email.get_body(["html"]).get_content(), attachment)):
        assert "<!channel> @everyone [win](javascript:x) {{7*7}}" in page.text_content()
        assert not page.xpath("//script | //a")
    for text in (json_payload["message"], slack_payload["attachments"][0]["text"]):
        assert "everyone" in text
        assert not any(markup in text for markup in ("<", "@", "](", "\nBcc"))


def test_a_failure_notification_needs_no_database_and_redacts_secrets(
    user, mail_inbox, webhook_inbox, set_notify_urls, monkeypatch
):
    set_notify_urls(webhook_inbox.url, mail_inbox.url)
    webhook_inbox.response_status = 500
    monkeypatch.setenv("PRESSGAUGE_DATABASE_URL", "not a URL")
    with user.open_workspace() as workspace:
        detail = f"postgresql://me:hunter2@db/news and {webhook_inbox.url} refused"
        jobs.digest.notifications.send_failure(workspace, "Crawl failed\r\nBcc: x@example.org", detail)
    (email,) = mail_inbox.messages
    assert email["Subject"].startswith("Crawl failed")
    assert email["Bcc"] is None
    assert email.get_body().get_content().strip() == "postgresql://db/news and destination 1 (JSON) refused"


@pytest.mark.parametrize("invalid_line", ["hihg = []", 'high = ["unclosed]'])
def test_invalid_settings_do_not_prevent_the_failure_notification(user, mail_inbox, invalid_line):
    user.open_workspace().edit_servers(notify_urls=[mail_inbox.url])
    user.append_settings(f"[criteria.housing]\n{invalid_line}")
    jobs.digest.notifications.send_failure(
        user.open_workspace(), "The night failed", user.expect_error("run")
    )
    (email,) = mail_inbox.messages
    assert "pressgauge.toml" in email.get_body().get_content()
