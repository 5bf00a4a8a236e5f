"""The data of Server-Sent Events. Unlike the SDK's decoder, it tells which arrived together."""

_DATA = b"data:"


class Frames:
    def __init__(self) -> None:
        self._unfinished = b""
        self._after_return = False

    def feed(self, chunk: bytes) -> list[bytes]:
        """The data of each event that this chunk completes, leaving out those with none."""
        if self._after_return or b"\r" in chunk:
            chunk = self._with_newlines(chunk)
        *frames, self._unfinished = (self._unfinished + chunk).split(b"\n\n")
        return [data for data in map(_data_of, frames) if data]

    def _with_newlines(self, chunk: bytes) -> bytes:
        # A chunk may end between the two bytes of one line's ending.
        rest = chunk.removeprefix(b"\n") if self._after_return else chunk
        self._after_return = chunk.endswith(b"\r")
        return rest.replace(b"\r\n", b"\n").replace(b"\r", b"\n")


def _data_of(frame: bytes) -> bytes:
    lines = [line[len(_DATA) :] for line in frame.split(b"\n") if line.startswith(_DATA)]
    return b"\n".join(lines).strip()
