"""The pages of social problems, and labeling terms on them."""

import pytest

from pressgauge.web.host import Role
from tests.features.problems.test_jobs import import_problem_articles, run_problems
from tests.web.client import INJECTION_PAYLOAD, WorkbenchClient
from tests.web.page_parser import load_linked_articles, parse_charts, parse_table_rows


@pytest.fixture(scope="module")
def user_and_famine(new_user):
    """A user with a problem list, and that list's famine problem. Tests must leave the list unchanged."""
    user = new_user()
    import_problem_articles(user)
    return user, run_problems(user)["famine"]


def parse_terms(page, kind):
    return page.get_element_by_id(kind).xpath(".//a/text()")


def test_the_list_links_to_a_problem_with_its_charts_and_articles(user_and_famine):
    user, famine = user_and_famine
    client = WorkbenchClient(user, Role.VIEWER)
    list_page = client.load_page("/problems")
    rows = parse_table_rows(list_page, "list")
    assert [row[-1] for row in rows if row[0].startswith("famine")] == ["↗ rising"]
    problem_url, articles_url = list_page.xpath(".//tr[starts-with(th, 'famine')]//@href")
    assert len(load_linked_articles(user, articles_url)) == famine["articles"]
    problem_page = client.load_page(problem_url)
    network_chart, time_series_chart = parse_charts(problem_page)
    node_traces = network_chart["data"][-2:]
    assert [trace["text"] for trace in node_traces] == [famine["social_terms"], famine["event_terms"]]
    bar_trace = time_series_chart["data"][0]
    assert sum(bar_trace["y"]) == famine["articles"]
    assert len(load_linked_articles(user, bar_trace["customdata"][0])) == bar_trace["y"][0]
    assert not problem_page.forms
    response = client.post("/problems/label", data={"language": "en", "term": "famine", "kind": "event"})
    assert response.status_code == 403


def test_a_label_is_shown_immediately_and_applied_by_the_next_detection_run(user_and_famine):
    user, famine = user_and_famine
    client = WorkbenchClient(user, Role.RATER)
    (form,) = client.load_page(f"/problems/{famine['id']}").xpath(".//form[input[@value='famine']]")
    page = client.submit_form(form.action, **form.fields, kind=form.find("button").get("value"))
    assert "famine" in set(parse_terms(page, "event")) - set(parse_terms(page, "social"))
    assert "famine" in parse_charts(page)[0]["data"][-1]["text"]
    assert "1 term changed kind" in page.text_content()
    assert run_problems(user, "--last")["famine"] == famine

    assert "famine" in run_problems(user)["drought"]["event_terms"]
    assert "changed kind" not in client.load_page("/problems").text_content()
    client.submit_form("/problems/label", language="en", term="famine", kind="none")
    assert run_problems(user)["famine"] == famine


def test_a_problem_page_renders_without_social_terms(user_and_famine):
    user, famine = user_and_famine
    client = WorkbenchClient(user)
    number = famine["id"].removeprefix("en-")
    for kind, expected_terms in (("event", []), ("none", famine["social_terms"])):
        for term in famine["social_terms"]:
            page = client.submit_form("/problems/label", language="en", term=term, kind=kind, number=number)
        assert parse_terms(page, "social") == expected_terms


def test_an_invalid_term_is_shown_escaped_with_the_error(user_and_famine):
    user, _ = user_and_famine
    client = WorkbenchClient(user)
    response = client.post(
        "/problems/label", data={"language": "en", "term": INJECTION_PAYLOAD, "kind": "social"}
    )
    assert response.status_code == 400
    assert "cannot be a term" in response.text
    assert 'value="&lt;script&gt;alert(1)' in response.text
    assert "<img" not in response.text
    assert client.get("/problems/en-99").status_code == 404


def test_without_a_list_the_page_names_the_command(user):
    assert "pressgauge problems" in WorkbenchClient(user).load_page("/problems").text_content()
