"""The conversation so far, which the visitor holds as one signed token."""

import hashlib
from collections.abc import Callable
from typing import NamedTuple

from itsdangerous import BadData, URLSafeSerializer
from itsdangerous.encoding import base64_decode, base64_encode

from quoth.errors import Refusal

LIFETIME_S = 24 * 3600
MOST_TURNS = 10
MOST_BYTES = 24_000


class Turn(NamedTuple):
    question: str
    answer: str


class History:
    def __init__(self, secrets: list[str], clock: Callable[[], float]) -> None:
        self._clock = clock
        # itsdangerous signs with the last key, and accepts them all.
        self._serializer = URLSafeSerializer(
            secrets[::-1],
            salt="quoth history 1",
            signer_kwargs={"digest_method": hashlib.sha256, "key_derivation": "hmac"},
        )

    def seal(self, turns: list[Turn]) -> str:
        """The newest turns that fit. The last one always does, cut short if need be."""
        kept: list[Turn] = []
        room = MOST_BYTES
        for turn in reversed(turns[-MOST_TURNS:]):
            turn = Turn(*map(_clip, turn))
            room -= len((turn.question + turn.answer).encode())
            if room < 0:
                break
            kept.insert(0, turn)
        return self._serializer.dumps([int(self._clock()), kept])

    def unseal(self, token: str | None) -> list[Turn]:
        """Raises a 400 Refusal if the token is not ours, or too old."""
        if not token:
            return []
        try:
            sealed_at, turns = self._serializer.loads(token)
            signature = token.rpartition(".")[2].encode()
            # Base64 has spare bits and skips stray characters, so edited tokens can verify.
            if base64_encode(base64_decode(signature)) != signature:
                raise BadData("not the signature as it was issued")
        except BadData:
            message = "This conversation cannot be continued. Start a new one."
            raise Refusal(400, "history_invalid", message) from None
        if self._clock() - sealed_at > LIFETIME_S:
            raise Refusal(400, "history_expired", "This conversation has expired. Start a new one.")
        return [Turn(*turn) for turn in turns]


def _clip(text: str) -> str:
    return text.strip().encode()[: MOST_BYTES // 2].decode(errors="ignore")
