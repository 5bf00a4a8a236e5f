"""The exceptions that Quoth raises on purpose."""


class QuothError(Exception):
    """A failure that the owner can fix. The message gives the cause and the remedy."""


class StoreDown(QuothError):
    """SQLite or Redis is failing, or too slow to wait for."""


class Refusal(QuothError):
    """A request turned away before any answer starts. The message is for the visitor."""

    def __init__(self, status: int, code: str, message: str, retry_after_s: int = 0) -> None:
        super().__init__(message)
        self.status = status
        self.code = code
        self.retry_after_s = retry_after_s
