"""Reading, validating and rewriting `pressgauge.toml`."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pressgauge.config import settings_file
from pressgauge.config.criteria import Criterion
from pressgauge.config.servers import ServerSettings
from pressgauge.config.sources import SourceSettings
from pressgauge.errors import UserError


@pytest.fixture
def settings_path(tmp_path):
    settings_file.create_settings_file(tmp_path / settings_file.SETTINGS_FILE_NAME)
    return tmp_path / settings_file.SETTINGS_FILE_NAME


@pytest.mark.parametrize(
    ("old_text", "new_text", "expected_pattern"),
    [
        ("timezone =", "timezon =", "'timezon' is not a setting; did you mean 'timezone'"),
        ('"UTC"', '"Almaty"', "timezone: 'Almaty' is not a time zone"),
        ('"UTC"', "UTC", r"not valid TOML: .*line \d"),
        ("# count = 200", 'count = "many"', "topics.count: the value should be a valid integer"),
        ("times = 3", "times = 30", "judgements.1.times: the value should be less than or equal to 9"),
        ("[criteria.resonance]", '[criteria.x]\nhigh = ["Up."]\n[criteria.resonance]', "needs both ends"),
        ("[criteria.resonance]", '[criteria.resonance]\nhigh_outlets = "state"', "uses the group 'state'"),
        ("[criteria.resonance]", "[criteria.resonanse]", "uses 'resonance', which is not a criterion"),
        ("[criteria.resonance]", '[criteria."a b"]', "a name is letters, digits and underscores"),
        (
            '{ more = "resonance", less = "significance", times = 1 },',
            "",
            "no judgement compares resonance with",
        ),
    ],
)
def test_an_invalid_setting_gives_a_one_line_error_with_its_location(
    settings_path, old_text, new_text, expected_pattern
):
    settings_path.write_text(settings_path.read_text().replace(old_text, new_text, 1))
    with pytest.raises(UserError, match=expected_pattern) as error:
        settings_file.read_settings_file(settings_path)
    assert "\n" not in str(error.value)


def test_a_byte_order_mark_and_crlf_do_not_change_the_settings(settings_path):
    expected = settings_file.read_settings_file(settings_path)
    settings_path.write_bytes(b"\xef\xbb\xbf" + settings_path.read_bytes().replace(b"\n", b"\r\n"))
    assert settings_file.read_settings_file(settings_path) == expected


def test_rewriting_preserves_the_existing_lines(settings_path):
    original_lines = settings_path.read_text().splitlines()
    sources = [
        SourceSettings(name=f'A "quoted"\nname {index}', url="https://a.example/") for index in range(3)
    ]
    for source_count in (1, 3, 2):
        settings_file.update_settings_file(settings_path, sources=sources[:source_count])
        assert settings_file.read_settings_file(settings_path).sources == sources[:source_count]
    assert settings_path.read_text().splitlines()[: len(original_lines)] == original_lines


def test_only_its_owner_can_read_the_file(settings_path):
    assert settings_path.stat().st_mode & 0o077 == 0


@given(
    retained_names=st.sets(st.sampled_from("abc")), added_names=st.lists(st.sampled_from("xy"), unique=True)
)
def test_non_contiguous_tables_are_rewritten_in_order(tmp_path_factory, retained_names, added_names):
    settings_path = tmp_path_factory.mktemp("workspace") / settings_file.SETTINGS_FILE_NAME
    settings_file.create_settings_file(settings_path)
    comments = [line for line in settings_path.read_text().splitlines() if line.startswith("#")]
    with settings_path.open("a") as file:
        file.writelines(f'[criteria.{name}]\n[searches.{name}]\nquery = "{name}"\n' for name in "abc")
    original_settings = settings_file.read_settings_file(settings_path)
    criteria = {
        name: criterion
        for name, criterion in original_settings.criteria.items()
        if len(name) > 1 or name in retained_names
    }
    changes = {
        "criteria": criteria | {name: Criterion(high=["Up."], low=["Down."]) for name in added_names},
        "searches": {
            name: search for name, search in original_settings.searches.items() if name in retained_names
        },
    }
    settings_file.update_settings_file(settings_path, **changes)
    assert (
        settings_file.read_settings_file(settings_path).model_dump_json()
        == original_settings.model_copy(update=changes).model_dump_json()
    )
    assert set(comments) <= set(settings_path.read_text().splitlines())


def test_an_empty_url_is_none(settings_path):
    settings_path.write_text(
        settings_path.read_text().replace("[servers]", '[servers]\nsearch_url = ""\nheartbeat_url = ""')
    )
    assert settings_file.read_settings_file(settings_path).servers == ServerSettings()
