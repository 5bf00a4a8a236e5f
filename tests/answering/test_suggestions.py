import pytest

from quoth.answering.suggestions import Suggestion, suggest
from tests.support.sites import TEAPOT, index_site


@pytest.fixture(scope="module")
def index(tmp_path_factory):
    return index_site(tmp_path_factory.mktemp("suggestions"), TEAPOT)


def test_a_suggestion_is_a_section_with_its_matching_words_as_written(index):
    assert suggest(index, "rotating log", None, "https://a.example")[0] == Suggestion(
        "https://a.example/guide/logs.html#rotation",
        "Logs",
        "Rotation",
        "Logs rotate every night at two.",
        ("Logs", "Rotation", "rotate"),
    )
