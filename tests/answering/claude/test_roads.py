"""Claude through clouds and gateways, and models on the owner's own machine."""

import threading

import pytest

from quoth.answering.claude import client
from tests.support.fake_claude import HANG, KEY, Late, Text, results_in, says
from tests.support.servers import until
from tests.support.sites import run

pytestmark = pytest.mark.usefixtures("words")

LOCAL = {"model": "smol", "price_in": 0, "price_out": 0, "first_text_timeout_s": 0.3}


@pytest.mark.parametrize(
    ("model", "effort"),
    [("anthropic.claude-haiku-5-5", {"effort": "low"}), ("anthropic/claude-haiku-4.5", None)],
)
def test_another_name_for_claude_keeps_citations_tools_and_effort(serve, claude, model, effort):
    assert serve(model=model).ask().end["grounded"]
    (request,) = claude.requests
    assert (request["model"], request.get("output_config")) == (model, effort)
    assert results_in(request) and request["tools"]


def test_foundry_gets_the_key_in_its_own_header(serve, claude, monkeypatch):
    monkeypatch.setattr(client, "_FOUNDRY_HOSTS", "127.0.0.1")
    serve().ask()
    assert claude.headers[0]["x-api-key"] == KEY and "authorization" not in claude.headers[0]


def test_one_call_stays_open_while_a_local_model_loads(serve, claude):
    loaded = threading.Event()
    claude.will(HANG, says(Text([loaded, "Hi"])), HANG, says("Port 4180 [1]."))
    server = serve(**LOCAL)
    assert server.ask().end["reason"] == "unavailable"
    until(lambda: claude.open_streams == 1)
    assert server.ask().end["reason"] == "unavailable"
    assert claude.open_streams == 1
    loaded.set()
    assert server.ask().end["mode"] == "claude"
    assert [request["max_tokens"] == 1 for request in claude.requests] == [0, 1, 0, 0]


def test_the_owner_waits_for_a_local_model_to_load(prepare, claude):
    loaded = threading.Event()

    def load(_):
        threading.Timer(1, loaded.set).start()
        return Late(loaded, says("Loaded [1]."))

    claude.will(load)
    assert "Loaded" in run(prepare(**LOCAL), "ask", "What is the default port?").stdout
