import pytest
from hypothesis import given
from hypothesis import strategies as st

from quoth.pages.model import CODE_OFF, CODE_ON, Block, Document, Kind
from quoth.pages.passages import split_passages, split_sentences


@pytest.mark.parametrize(
    "sentences",
    [
        ["Use v3.11, e.g. This one.", "Is it OK?", "Yes!"],
        ["Ask Dr. J. Smith.", "He said “no.”", "Then he left."],
        ["Am 3. Mai kam z. B. Post.", "Danach nicht."],
        [f"Run {CODE_ON}a. B{CODE_OFF} now.", "The port is 80.", "Done."],
        ["お茶です。", "飲みますか？", "はい。"],
    ],
)
def test_sentences_end_where_a_reader_would_say(sentences):
    assert split_sentences(" ".join(sentences)) == sentences


TEXTS = st.builds(str.__mul__, st.text("aB. \n。", min_size=1, max_size=20), st.integers(1, 200))
KINDS = st.sampled_from([Kind.PROSE, Kind.ITEM, Kind.CODE, Kind.ROW, Kind.HEADING, Kind.TERM])


@given(st.lists(st.builds(Block, KINDS, TEXTS.map(lambda text: f"x{text}x")), max_size=8))
def test_no_text_is_lost_or_repeated_and_passages_stay_small(blocks):
    def letters(items):
        return "".join("".join(i.text for i in items if i.kind != Kind.HEADING).split())

    passages = split_passages(Document("a", "a", "T", "en", blocks=blocks))
    assert letters(s for passage in passages for s in passage.sentences) == letters(blocks)
    for passage in passages:
        assert 0 < len(letters(passage.sentences)) <= 2700
        assert all(sentence.text.strip() for sentence in passage.sentences)
