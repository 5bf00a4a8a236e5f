import json

import pytest

from quoth.answering.greetings import greeting_in
from tests.support.sites import run


@pytest.mark.parametrize(
    ("text", "label"),
    [
        *[
            (text, "hello")
            for text in ("hi", "Hello there!", "Guten Tag", "¡Hola!", "你好", "مرحبًا")
        ],
        *[(text, "welcome") for text in ("thanks", "OK, thank you so much 🙂", "merci beaucoup")],
        *[(text, None) for text in ("hello world", "thanks, and on Windows?", "history", "ok")],
        *[(text, None) for text in ("type", "Is it cool?", "hi " * 2000, "?")],
    ],
)
def test_only_a_whole_message_is_a_greeting(text, label):
    assert greeting_in(text) == label


@pytest.mark.parametrize("settings", [{}, {"key": None}])
def test_a_greeting_gets_a_short_reply_and_leaves_the_topic_alone(serve, claude, words, settings):
    server = serve(contact_url="/contact/", **settings)
    history = server.ask("When do logs rotate?").end["history"]
    calls = len(claude.requests)
    thanked = server.ask("Danke!", history=history, lang="de")
    assert (thanked.text[:14], thanked.sources, thanked.citations) == ("Gern geschehen", [], [])
    ending = [thanked.end[key] for key in ("mode", "grounded", "reason", "labels")]
    assert (ending, len(claude.requests)) == (["quotes", False, "greeting", []], calls)
    assert (
        server.ask("and on Windows?", history=thanked.end["history"])
        .sources[0]
        .endswith("logs.html")
    )
    server.close()
    assert "Danke!" not in json.dumps(
        json.loads(run(server.folder, "report", "--json").stdout)["gaps"]
    )
