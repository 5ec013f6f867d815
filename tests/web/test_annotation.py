"""Tests of the rating and label queues, with and without JavaScript."""

import pytest
from playwright.sync_api import expect

from pressgauge import jobs
from pressgauge.store import labels, ratings
from pressgauge.web.host import Role
from tests import news
from tests.web.client import INJECTION_PAYLOAD, WorkbenchClient, serve_workbench


@pytest.fixture(scope="module")
def fitted_user(new_user):
    user = new_user()
    user.append_settings("[criteria.greenery]")
    user.import_rows(
        [row | {"title": f"{row['title']} {INJECTION_PAYLOAD}"} for row in news.make_articles(400)]
    )
    user.run_command("fit", "--topics", 8)
    return user


@pytest.fixture
def unrated_user(fitted_user):
    """The module's shared workspace, with all ratings and labels deleted."""
    with fitted_user.open_workspace() as workspace:
        workspace.database.execute("DELETE FROM ratings; DELETE FROM labels")
    return fitted_user


def parse_item_keys(page):
    return page.xpath(".//section/@data-item")


def load_stored_ratings(user):
    with user.open_workspace() as workspace:
        rows = ratings.load_ratings(workspace.database, "en")
    return {(f"{row.model_id}-{row.topic_number}", row.criterion, row.rater): row.rating for row in rows}


def test_largest_topics_come_first_until_other_raters_agree_on_them(unrated_user):
    client = WorkbenchClient(unrated_user)
    first_key, second_key, *remaining_keys = parse_item_keys(client.load_page("/rate", name="greenery"))
    with unrated_user.open_workspace() as workspace:
        queue = jobs.annotation.rating_queue.build_rating_queue(workspace, "greenery", "analyst")
        shares = [queued_topic.topic.share for queued_topic in queue.pending_topics]
        for topic_key, rater_name, rating in [
            (first_key, "colleague", 8),
            (first_key, "reviewer", 9),
            (second_key, "colleague", 1),
            (second_key, "reviewer", 9),
        ]:
            jobs.annotation.rating_queue.rate_topic(workspace, topic_key, rater_name, {"greenery": rating})
    assert shares == sorted(shares, reverse=True)
    reordered_keys = parse_item_keys(client.load_page("/rate", name="greenery"))
    assert reordered_keys[:2] == [second_key, remaining_keys[0]]
    assert first_key in reordered_keys


def test_rating_skipping_and_undoing_work_without_javascript(unrated_user):
    client = WorkbenchClient(unrated_user, Role.RATER)
    page = client.load_page("/rate", name="greenery")
    first_key, second_key, third_key, *_ = parse_item_keys(page)
    assert INJECTION_PAYLOAD in page.text_content()
    assert not page.xpath(".//script | .//img")

    page = client.load_page(page.get_element_by_id("skip").get("href"))
    page = client.submit_form(
        page.get_element_by_id("queue").action, name="greenery", item=second_key, answer=0
    )
    assert load_stored_ratings(unrated_user) == {(second_key, "greenery", "analyst"): 0}
    assert (parse_item_keys(page)[0], page.get_element_by_id("done").text) == (third_key, "1")

    page = client.submit_form(
        "/rate", name="greenery", item=third_key, undo=page.get_element_by_id("undo").get("value")
    )
    assert load_stored_ratings(unrated_user) == {}
    assert parse_item_keys(page)[:2] == [first_key, second_key]


@pytest.mark.parametrize(
    "invalid_fields",
    [{"answer": 11}, {"answer": "nan"}, {"item": "en-999"}, {"name": "acute_negativity"}, {"name": "\0"}],
)
def test_invalid_rating_is_rejected(unrated_user, invalid_fields):
    response = WorkbenchClient(unrated_user).post(
        "/rate", data={"name": "greenery", "item": "en-1", "answer": 3} | invalid_fields
    )
    assert response.status_code == 400
    assert load_stored_ratings(unrated_user) == {}


def test_viewer_can_see_the_queue_but_cannot_answer(unrated_user):
    viewer = WorkbenchClient(unrated_user, Role.VIEWER)
    page = viewer.load_page("/rate")
    assert page.xpath(".//fieldset[@disabled]")
    assert not page.xpath(".//form[contains(@action, 'apply')]")
    assert viewer.post("/rate", data={"name": "greenery", "item": "en-1", "answer": 3}).status_code == 403


def test_labeled_articles_leave_the_queue_and_undo_deletes_the_label(unrated_user):
    client = WorkbenchClient(unrated_user, Role.RATER)
    page = client.load_page("/label", name="negativity")
    assert INJECTION_PAYLOAD in page.text_content()
    answers_by_id = dict(zip(parse_item_keys(page), ["yes", "no", "unsure"], strict=False))
    for article_id, answer in answers_by_id.items():
        page = client.submit_form("/label", name="negativity", item=article_id, answer=answer)
    assert len(set(parse_item_keys(page)) - set(answers_by_id)) == 25
    assert "after 3 earlier labels" in page.text_content()
    with unrated_user.open_workspace() as workspace:
        stored_labels = [
            jobs.annotation.article_labels.load_article_labels(workspace, article_id)
            for article_id in answers_by_id
        ]
        assert stored_labels == [{"negativity": 1}, {"negativity": 0}, {"negativity": None}]
        client.submit_form("/label", name="negativity", undo=next(iter(answers_by_id)))
        assert {label.target for label in labels.load_labels(workspace.database, "negativity")} == {0, None}


def test_score_without_evidence_has_no_label_queue(unrated_user):
    page = WorkbenchClient(unrated_user).load_page("/label", name="greenery")
    assert "rate some topics" in page.find_class("empty")[0].text_content()


def test_keyboard_answers_advance_immediately_and_survive_failed_requests(unrated_user, page):
    expect.set_options(timeout=60_000)
    errors = []
    page.on("pageerror", errors.append)
    page.on("dialog", lambda dialog: dialog.accept())
    keys = parse_item_keys(WorkbenchClient(unrated_user).load_page("/rate", name="greenery"))
    card = page.locator("[data-item]:visible")
    with serve_workbench(unrated_user) as base_url:
        page.goto(f"{base_url}/rate?name=greenery")
        page.keyboard.type("7s3ut2u")
        expect(card).to_have_attribute("data-item", keys[3])
        expect(page.locator("#saving")).to_have_text("All saved")
        expected_ratings = {(keys[0], "greenery", "analyst"): 7, (keys[2], "greenery", "analyst"): 10}
        assert load_stored_ratings(unrated_user) == expected_ratings

        page.route("**/rate", lambda route: route.abort())
        page.keyboard.type("0")
        expect(card).to_have_attribute("data-item", keys[4])
        expect(page.locator("#unsaved")).to_contain_text("1 answer is not saved yet")
        expect(page.locator("#apply")).to_be_disabled()
        page.reload()
        expect(page.locator("#unsaved")).to_be_visible()
        expect(page.locator("#done")).to_have_text("3")
        assert load_stored_ratings(unrated_user) == expected_ratings

        page.unroute("**/rate")
        page.locator("#retry").dispatch_event("click")
        expect(page.locator("#apply")).to_be_enabled()
        assert load_stored_ratings(unrated_user) == expected_ratings | {(keys[3], "greenery", "analyst"): 0}

        page.goto(f"{base_url}/label?name=negativity")
        article_id = card.get_attribute("data-item")
        page.keyboard.type("nuy")
        expect(page.locator("#saving")).to_have_text("All saved")
    with unrated_user.open_workspace() as workspace:
        assert jobs.annotation.article_labels.load_article_labels(workspace, article_id) == {"negativity": 1}
    assert not errors
