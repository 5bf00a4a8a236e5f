"""Reading Server-Sent Events from bytes that the network may cut anywhere."""


class EventDecoder:
    def __init__(self) -> None:
        self._unfinished = b""
        self._data: list[bytes] = []

    def feed(self, chunk: bytes) -> list[bytes]:
        """The data of each event that this chunk completes.

        It stays bytes until it is whole: text would break inside a character, and Python's idea
        of a line also ends at U+2028.
        """
        *lines, self._unfinished = (self._unfinished + chunk).split(b"\n")
        events = []
        for line in lines:
            if line.startswith(b"data:"):
                self._data.append(line[5:].removeprefix(b" ").removesuffix(b"\r"))
            elif self._data and line in (b"", b"\r"):
                events.append(b"\n".join(self._data))
                self._data = []
        return events
