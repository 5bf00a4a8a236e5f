import re

import pytest

from quoth.labels import LANGUAGES, labels_for


@pytest.mark.parametrize("language", LANGUAGES)
def test_each_language_has_every_label_with_its_placeholders(language):
    def shape(labels):
        return {name: re.findall(r"\{\w+\}", text) for name, text in labels.items()}

    assert shape(labels_for(language)) == shape(labels_for("en"))
    assert labels_for(language)["lang"] == language


def test_regions_are_ignored_and_unknown_languages_get_english():
    tags = ("PT_br", "zh-Hans", "tlh", "", "../en")
    assert [labels_for(tag)["lang"] for tag in tags] == ["pt", "zh", "en", "en", "en"]
