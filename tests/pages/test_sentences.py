import pytest

from quoth.pages.sentences import ends_as_sentence

SENTENCES = ["Shut.", "Shut!", "Shut? ", "He said “shut.”", "休館です。", "बंद है।", "مغلق؟"]


@pytest.mark.parametrize("text", SENTENCES)
def test_a_sentence_ends_with_the_stop_of_any_script(text):
    assert ends_as_sentence(text)


@pytest.mark.parametrize("text", ["", "Read more...", "Read more…", "Tags:", "3 min (or so)"])
def test_a_scrap_does_not_end_as_a_sentence(text):
    assert not ends_as_sentence(text)
