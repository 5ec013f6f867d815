"""Tests of the Criteria page and of the criterion and class editors."""

import tomllib
from datetime import UTC, datetime

import lxml.html
import pytest

from pressgauge.web.host import RescoreRun, Role
from tests import news
from tests.web.client import INJECTION_PAYLOAD, WorkbenchClient, serve_workbench
from tests.web.page_parser import parse_alert_text

CLASS_NAME = "acute_negativity"


def read_settings_toml(user):
    return tomllib.loads((user.directory / "pressgauge.toml").read_text())


def submit_invalid_form(client, path, **fields):
    """POST `fields` to `path`, assert status 400 and return the page."""
    response = client.post(path, data=fields)
    assert response.status_code == 400
    return lxml.html.fromstring(response.text)


def test_criterion_is_previewed_saved_applied_and_measured(user):
    user.import_rows(
        [
            *news.make_articles(400),
            news.make_article("garden", 400, title=f"Rose tulip garden {INJECTION_PAYLOAD}"),
        ]
    )
    user.run_command("rescore")
    client = WorkbenchClient(user)
    form = {"name": "green things", "high_words": "rose, tulip\r\ngarden", "low_words": "murder, police"}

    def load_stored_state():
        with user.open_workspace() as workspace:
            vector_count = workspace.database.fetch_value("SELECT count(*) FROM vectors")
            settings_revision, _ = workspace.load_latest_settings()
        return vector_count, settings_revision

    initial_state = load_stored_state()
    preview = client.submit_form("/criteria/edit", **form)
    assert load_stored_state() == initial_state
    assert "Scores are up to date" in client.load_page("/criteria").text_content()
    page = client.submit_form("/criteria/edit", action="save", **form)
    assert "Changes await applying: green_things" in page.text_content()
    assert "Scores are up to date" in client.submit_form("/apply").text_content()

    articles = {row["id"]: row for row in user.run_json_lines("export")}
    for element_id, theme in (("top", "garden"), ("bottom", "crime")):
        items = preview.xpath(f".//*[@id='{element_id}']//li")
        assert len(items) == 10
        for item in items:
            article = articles[item.xpath("string(.//@href)").rpartition("/")[2]]
            assert theme in article["url"]
            assert item[0].text == f"{article['scores']['green_things']:.2f}"
    assert not preview.xpath(".//script | .//img")

    labeled_rows = [row | {"label": int(row["section"] == "garden")} for row in news.make_articles(16)]
    user.run_command("teach", "green_things", user.write_jsonl(labeled_rows))
    client.submit_form("/criteria/accuracy", name="green_things")
    row_text = client.load_page("/criteria").xpath("string(.//*[@id='accuracy']//tr[th='green_things'])")
    assert (
        "{:.2f} to {:.2f}".format(*user.run_json("validate", "green_things")["roc_auc_interval"]) in row_text
    )
    user.append_settings("[criteria.later]")
    assert "apply the changes first" in parse_alert_text(
        submit_invalid_form(client, "/criteria/accuracy", name="green_things")
    )


def test_state_of_the_rescore_run_is_shown(read_only_user):
    client = WorkbenchClient(read_only_user, Role.VIEWER)
    host = client.app.routes[-1].app.state.host
    for state, expected_text in (
        ("running", "is running"),
        ("failed", "rescoring failed"),
        ("done", "up to date"),
    ):
        host.last_rescore = RescoreRun(state, datetime.now(UTC), "/runs")
        html = client.get("/criteria").text
        assert expected_text in html
        assert ('http-equiv="refresh"' in html) == (state == "running")
    assert not client.load_page("/criteria").xpath(".//button")


@pytest.mark.parametrize("path", ["/criteria/edit", "/criteria/class"])
def test_rater_cannot_change_settings(read_only_user, path):
    assert WorkbenchClient(read_only_user, Role.RATER).post(path, data={"name": "new"}).status_code == 403


def test_edits_are_written_to_the_file_and_stale_forms_are_rejected(user):
    client = WorkbenchClient(user)
    assert "Nothing is scored yet" in client.load_page("/criteria").text_content()
    negativity_form, resonance_form = (
        client.load_form_values("/criteria/edit", name=name) for name in ("negativity", "resonance")
    )
    expected_settings = read_settings_toml(user)

    page = client.submit_form(
        "/criteria/edit",
        **negativity_form | {"action": "save", "high": f"{INJECTION_PAYLOAD}\0\r\n\r\n</textarea>"},
    )
    assert INJECTION_PAYLOAD in page.text_content()
    client.submit_form("/criteria/edit", **resonance_form, action="save")
    expected_settings["criteria"]["negativity"]["high"] = [INJECTION_PAYLOAD, "</textarea>"]
    assert read_settings_toml(user)["criteria"] == expected_settings["criteria"]
    assert "# A class blends criteria" in (user.directory / "pressgauge.toml").read_text()

    page = submit_invalid_form(
        client, "/criteria/edit", **negativity_form | {"action": "save", "high": INJECTION_PAYLOAD}
    )
    assert "Somebody changed negativity" in parse_alert_text(page)
    assert (page.forms[0].fields["high"], [page.forms[0].fields["seen"]]) == (
        INJECTION_PAYLOAD,
        negativity_form["seen"],
    )
    assert read_settings_toml(user)["criteria"] == expected_settings["criteria"]

    for fields, expected_message in [
        ({"name": "negativity"}, "already"),
        ({"name": CLASS_NAME}, "both a criterion and a class"),
        ({"name": INJECTION_PAYLOAD}, "A name is"),
        ({"name": "half", "high": "One end."}, "both ends"),
        ({"name": "early", "action": "preview"}, "nothing to preview on"),
        (resonance_form | {"action": "remove"}, f"part of the class {CLASS_NAME}"),
    ]:
        assert expected_message in parse_alert_text(
            submit_invalid_form(client, "/criteria/edit", **{"action": "save"} | fields)
        )

    client.submit_form("/criteria/class", **client.load_form_values("/criteria/class", -1, name=CLASS_NAME))
    client.submit_form("/criteria/edit", **resonance_form, action="remove")
    assert list(read_settings_toml(user)["criteria"]) == ["negativity", "significance"]


def test_comparisons_are_stored_per_expert(user):
    client = WorkbenchClient(user)
    form = client.load_form_values("/criteria/class", name=CLASS_NAME)
    assert form["lead"] == ["3", "3", "1"]

    # A change to another expert's comparisons is not a conflict.
    user.edit_settings("times = 1 }", 'times = 1, expert = "colleague" }')
    client.submit_form("/criteria/class", **form | {"lead": [-3, -3, 1]})
    assert list(user.run_json("ahp")[CLASS_NAME]["weights"].values()) == pytest.approx([1 / 3] * 3)
    assert "Somebody changed" in parse_alert_text(submit_invalid_form(client, "/criteria/class", **form))

    client.submit_form(
        "/criteria/class", **client.load_form_values("/criteria/class", 2, name=CLASS_NAME), expert=""
    )
    assert list(user.run_json("ahp")[CLASS_NAME]["weights"].values()) == pytest.approx([1 / 7, 3 / 7, 3 / 7])

    form = client.load_form_values("/criteria/class", name=CLASS_NAME)
    for preferences in ([0, 1, 1], [1, 1, 10], ["nan", 1, 1], [1]):
        assert parse_alert_text(
            submit_invalid_form(client, "/criteria/class", **form | {"lead": preferences})
        )


def test_class_is_added_and_extended_with_a_criterion(user):
    client = WorkbenchClient(user)
    assert "tick at least one" in parse_alert_text(
        submit_invalid_form(client, "/criteria/class", name="pair")
    )
    client.submit_form("/criteria/class", name="pair", criteria=["negativity", "resonance"])
    client.submit_form(
        "/criteria/class", **client.load_form_values("/criteria/class", name="pair") | {"lead": 4}
    )
    criteria_form = client.load_form_values("/criteria/class", 1, name="pair")
    client.submit_form(
        "/criteria/class", **criteria_form | {"criteria": [*criteria_form["criteria"], "significance"]}
    )

    form = client.load_form_values("/criteria/class", name="pair")
    assert form["lead"] == ["4", "1", "1"]
    client.submit_form("/criteria/class", **form | {"lead": [4, 4, 1]})
    assert list(user.run_json("ahp")["pair"]["weights"].values()) == pytest.approx([4 / 6, 1 / 6, 1 / 6])


def test_weights_update_before_the_comparisons_are_saved(read_only_user, page):
    with serve_workbench(read_only_user, Role.VIEWER) as base_url:
        page.goto(f"{base_url}/criteria/class?name={CLASS_NAME}")
        page.locator("select").nth(2).select_option("9")
        page.get_by_text("Your comparisons contradict each other").wait_for()
        assert "Revisit significance against resonance" in page.inner_text("#weights")
