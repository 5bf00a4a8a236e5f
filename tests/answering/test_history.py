import base64
import hmac
import json
import os
import string

import pytest
from hypothesis import given
from hypothesis import strategies as st

from quoth.answering.history import LIFETIME_S, History, Seal, Turn
from quoth.answering.keyring import load_secrets
from quoth.answering.question import LONGEST_HISTORY
from quoth.errors import QuothError, Refusal
from quoth.home import Home
from tests.support.servers import Clock, ThreadServer
from tests.support.sites import configure, run, write

pytestmark = pytest.mark.usefixtures("words")

TURNS = [Turn("Which port?", "4180.\r\n😀")]


@given(st.lists(st.builds(Turn, *[st.text().map(str.strip)] * 4), max_size=10))
def test_a_conversation_comes_back_as_it_was(turns):
    history = History(["s"], Clock())
    assert history.unseal(history.seal(turns)) == turns


def test_the_signature_is_hmac_sha_256(clock):
    payload, _, signature = History(["s"], clock).seal(TURNS).rpartition(".")
    key = hmac.digest(b"s", b"quoth history 1", "sha256")
    assert base64.urlsafe_b64decode(f"{signature}=") == hmac.digest(key, payload.encode(), "sha256")


def test_no_edit_of_a_token_passes(clock):
    history = History(["s"], clock)
    token = history.seal(TURNS)
    edits = [token[:at] + "_A"[token[at] == "_"] + token[at + 1 :] for at in range(len(token))]
    edits += [token[:-1] + last for last in string.ascii_letters + string.digits]
    edits += [token + "=", token[:-1], token + "é", History(["t"], clock).seal(TURNS), ".", "x"]
    for edit in set(edits) - {token}:
        with pytest.raises(Refusal, match="cannot be continued"):
            history.unseal(edit)


def test_a_long_conversation_drops_its_oldest_turns(clock):
    history = History(["s"], clock)
    turns = [Turn(f"q{n}", os.urandom(2000).hex()) for n in range(30)]
    assert history.unseal(history.seal(turns)) == turns[-5:]
    token = history.seal([*turns, Turn("😀" * 8000, os.urandom(90_000).hex())])
    assert len(token) < LONGEST_HISTORY and len(history.unseal(token)) == 1


def test_the_model_gets_the_turns_and_never_the_token(serve, claude):
    server = serve()
    first = server.ask("What is the default port?")
    server.ask("And the timeout?", history=first.end["history"])
    asked, answered, _ = claude.requests[1]["messages"]
    assert asked["content"] == [{"type": "text", "text": "What is the default port?"}]
    assert answered["content"][0]["text"] == first.text.strip()
    assert first.end["history"] not in json.dumps(claude.requests)


def test_forged_or_expired_history_is_a_400_with_no_model_call(serve, claude, clock):
    server = serve()
    token = server.ask().end["history"]
    clock.now += LIFETIME_S + 1
    for history, code in (("A" + token, "history_invalid"), (token, "history_expired")):
        response = server.post(history=history)
        assert (response.status_code, response.json()["code"]) == (400, code)
    assert len(claude.requests) == 1


def test_rotating_the_secret_keeps_open_conversations(serve, keep, clock):
    server = serve(secret="old" * 10)
    token = server.ask().end["history"]
    configure(server.folder, secret="new" * 10, previous_secrets=["old" * 10])
    resealed = keep(ThreadServer(server.folder, clock)).ask(history=token).end["history"]
    assert len(History(["new" * 10], clock).unseal(resealed)) == 2


def test_a_damaged_secret_is_not_silently_replaced(tmp_path):
    with pytest.raises(QuothError, match="damaged"):
        load_secrets(Home.open(write(tmp_path, {".quoth/secret": ""})))


def test_a_state_folder_that_cannot_be_written_means_signed_quotes(prepare, keep, claude, caplog):
    folder = prepare()
    run(folder, "publish", "--from", "site")
    write(folder / "deployed", {".quoth": "in the way", ".env": (folder / ".env").read_text()})
    server = keep(ThreadServer(folder / "deployed"))
    answer = server.ask(history=server.ask().end["history"])
    assert (answer.end["reason"], answer.end["grounded"]) == ("unavailable", True)
    assert claude.requests == [] and "Cannot keep a secret" in caplog.text


def test_a_token_from_before_turns_kept_their_page_still_opens(clock):
    token = Seal(["s"], clock, "quoth history 1").close([["Which port?", "4180."]])
    assert History(["s"], clock).unseal(token) == [Turn("Which port?", "4180.")]
