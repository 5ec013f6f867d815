"""Parsers for the charts, tables, messages and search links of a rendered page."""

import json
from datetime import date
from urllib.parse import parse_qs, urlsplit

from pressgauge import jobs
from pressgauge.articles import Period
from pressgauge.results import Selection


def parse_charts(page):
    """Return the Plotly figure of each chart in `page`, in document order."""
    return [json.loads(chart_json) for chart_json in page.xpath(".//@data-chart")]


def parse_table_rows(page, element_id):
    """Return the cell texts of each table row inside the element `element_id`, without the header rows."""
    rows = page.get_element_by_id(element_id).xpath(".//tr[td]")
    return [[" ".join(cell.text_content().split()) for cell in row] for row in rows]


def parse_article_count(page):
    """Return the number of matching articles that the Search `page` reports."""
    return int(page.get_element_by_id("count").text.split()[0].replace(",", ""))


def parse_alert_text(page):
    """Return the text of the first error message in `page`, or "" if it has none."""
    return page.xpath("string(//*[@role='alert'])")


def load_linked_articles(user, search_url):
    """Return the articles in `user`'s workspace that `search_url`, a link to the Search page, selects."""
    parameters = parse_qs(urlsplit(search_url).query)
    first_values = {name: values[0] for name, values in parameters.items()}
    period = Period(
        *(date.fromisoformat(first_values[key]) if key in first_values else None for key in ("from", "to"))
    )
    selection = Selection(
        first_values["q"],
        period,
        parameters.get("source", []),
        first_values.get("corpus"),
        first_values.get("language"),
    )
    with user.open_workspace() as workspace:
        return list(jobs.results.reading.every_match(workspace, selection)[1])
