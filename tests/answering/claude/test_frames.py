import asyncio
from itertools import pairwise

import httpx2
from hypothesis import given
from hypothesis import strategies as st

from quoth.answering.claude.frames import Frames

WIRE = "event: a\ndata: 1\n\n: idle\n\nevent: b\ndata: é\u2028\n\nevent: c\ndata: 3\n\n".encode()


def batches(chunks):
    """Each batch of data, with the number of chunks that had been read for it."""
    sent = []

    async def send():
        for chunk in chunks:
            sent.append(chunk)
            yield chunk

    async def read():
        frames, found = Frames(httpx2.Response(200, content=send())), []
        while (batch := await frames.next()) is not None:
            found.append((batch, len(sent)))
        return found

    return asyncio.run(read())


def test_frames_of_one_chunk_come_together():
    assert batches([WIRE]) == [(["1", "é\u2028", "3"], 1)]


@given(st.sets(st.integers(1, len(WIRE) - 1)))
def test_no_frame_is_lost_or_waits_for_a_later_chunk(cuts):
    chunks = [WIRE[a:b] for a, b in pairwise([0, *sorted(cuts), None])]
    found = [(data, read) for batch, read in batches(chunks) for data in batch]
    assert [data for data, _ in found] == ["1", "é\u2028", "3"]
    for data, read in found:
        assert f"data: {data}\n\n".encode() not in b"".join(chunks[: read - 1])
