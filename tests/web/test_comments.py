"""Tests that edits made in the workbench preserve the comments in pressgauge.toml."""

from tests.web.client import WorkbenchClient
from tests.web.test_criteria import read_settings_toml


def test_comments_survive_pausing_editing_and_removing(user):
    user.edit_settings('were injured.",', 'were injured.",  # on a sentence')
    for name in "ab":
        user.append_settings(f'# above {name}\n[[sources]]\nname = "{name}"\nurl = "https://{name}.example/"')
    user.edit_settings('name = "b"', 'name = "b"  # on a source')
    settings_path = user.directory / "pressgauge.toml"
    client = WorkbenchClient(user)

    def read_comments():
        return [line.partition("#")[2] for line in settings_path.read_text().splitlines() if "#" in line]

    expected_comments = read_comments()
    form = client.load_form_values("/criteria/edit", name="negativity")
    sentences = form["high"][0].splitlines()[:2]
    client.submit_form("/criteria/edit", **form | {"action": "save", "high": "\n".join(sentences)})
    client.submit_form(
        "/criteria/class", **client.load_form_values("/criteria/class", -1, name="acute_negativity")
    )
    client.submit_form("/sources/change", url="https://b.example/", action="pause")
    client.submit_form("/sources/change", url="https://a.example/", action="remove")

    assert read_comments() == expected_comments
    assert read_settings_toml(user)["criteria"]["negativity"]["high"] == sentences
    assert read_settings_toml(user)["sources"] == [{"name": "b", "url": "https://b.example/", "paused": True}]
