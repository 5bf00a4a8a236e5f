import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from quoth.answering.claude.sse import EventDecoder
from tests.support.fake_claude import event

TEXTS = ["  a\n\nb\r\n", "\u2028\u2029\x85", "😀é日本", "data: x"]
WIRE = b"".join(event("delta", text=text) + b": comment\n\n" for text in TEXTS)


def decode(chunks):
    decoder = EventDecoder()
    return [json.loads(data)["text"] for chunk in chunks for data in decoder.feed(chunk)]


@pytest.mark.parametrize("wire", [WIRE, WIRE.replace(b"\n", b"\r\n")], ids=["LF", "CRLF"])
def test_every_split(wire):
    assert all(decode([wire[:at], wire[at:]]) == TEXTS for at in range(len(wire) + 1))
    assert decode(wire[at : at + 1] for at in range(len(wire))) == TEXTS


@given(st.lists(st.text()), st.integers(1, 40))
def test_any_text_in_pieces_of_any_size(texts, size):
    wire = b"".join(event("delta", text=text) for text in texts)
    assert decode(wire[at : at + size] for at in range(0, len(wire), size)) == texts


def test_data_may_span_lines():
    assert decode([b'data: {"text":\ndata:"a"}\n\n']) == ["a"]
