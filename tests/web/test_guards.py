import json
import logging
import os

import httpx2
import pytest
import schemathesis
from hypothesis import given, settings
from hypothesis import strategies as st

from quoth.web import guards, streaming
from tests.support.fake_claude import Text, says
from tests.support.servers import ProcessServer, until
from tests.support.sites import snapshot

pytestmark = pytest.mark.usefixtures("words")

JSON = {"Content-Type": "application/json"}
HEAD = b"POST /ask/stream HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"


def test_bad_input_gets_a_clear_4xx_and_no_model_call(serve, claude):
    server = serve()
    cases = {
        400: [
            b"",
            b"{",
            b"[]",
            b"\xff\xfe",
            b'{"question": 1}',
            b'{"question": " \\n\\u200b\\u0000"}',
            b'{"question": "\\ud800"}',
            b'{"question": "a", "history": {}}',
            b'{"question": "a", "selection": "\\udfff"}',
            b'{"question": "a", "x": ' + b"[" * 100_000 + b"]" * 100_000 + b"}",
        ],
        413: [
            json.dumps({"question": "a" * 8001}).encode(),
            b" " * 300_000,
            iter([b" " * 100_000] * 3),
        ],
    }
    for status, bodies in cases.items():
        for body in bodies:
            response = server.http.post("/ask/stream", content=body, headers=JSON)
            assert (response.status_code, response.json().keys()) == (status, {"code", "message"})
    assert server.http.post("/ask/stream", content=b'{"question": "a"}').status_code == 400
    form = {"Content-Type": guards.FORM}
    for body in (b"question=", b"question=%ff", b"question=%ed%a0%80", b"&" * 99):
        assert server.http.post("/ask/", content=body, headers=form).status_code == 400
    assert claude.requests == []


def test_a_pasted_traceback_is_an_ordinary_question(serve, meaning):
    traceback = 'Traceback:\n  File "/srv/a.py", line 3, in <module>\n' * 60 + "OSError: port 4180"
    assert len(traceback) > 3000
    assert serve().ask(traceback).sources[0] == "/guide/ports.html"


def test_a_slow_body_is_given_up_on(serve, keep, monkeypatch):
    monkeypatch.setattr(guards, "BODY_TIMEOUT_S", 0.2)
    connection = keep(serve().raw(HEAD + b"Content-Length: 50\r\n\r\n{"))
    assert keep(connection.makefile("rb")).read().startswith(b"HTTP/1.1 408")


def test_a_client_that_stops_reading_is_dropped(serve, claude, keep, monkeypatch, caplog):
    monkeypatch.setattr(streaming, "GRACE_S", 0)
    caplog.set_level(logging.INFO, "quoth")
    # More than the sockets hold, and over in time if it were read. Pauses keep the pieces apart.
    claude.will(says(Text(["word " * 200_000, 0.2] * 10)))
    keep(serve(answer_timeout_s=3).raw(HEAD + b'Content-Length: 19\r\n\r\n{"question":"port"}'))
    until(lambda: '"outcome":"stopped"' in caplog.text)
    until(lambda: claude.open_streams == 0)


def test_another_sites_page_cannot_spend(serve, claude):
    server = serve(visitor_burst=1)
    for headers in (
        {"Origin": "https://evil.example"},
        {"Origin": "null"},
        {"Origin": "https://evil.example", "Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
    ):
        assert server.post(headers=headers).json()["code"] == "cross_site", headers
        for route in ("", "feedback", "mcp"):
            response = server.http.post(f"/ask/{route}", data={"question": "port"}, headers=headers)
            assert response.status_code == 403, headers
    assert claude.requests == []
    assert server.post(headers={"Origin": server.url}).status_code == 200


def test_get_and_head_never_spend(serve, claude):
    server = serve(visitor_burst=1)
    for method in ("GET", "HEAD"):
        assert server.http.request(method, "/ask/?q=port&question=port").status_code == 200
        assert server.http.request(method, "/ask/stream?question=port").status_code == 405
    assert claude.requests == [] and server.post().status_code == 200


def test_identity_cannot_be_forged_and_addresses_are_kept_nowhere(prepare, keep):
    server = keep(ProcessServer(prepare(key=None, visitor_burst=1, trusted_proxies=["127.0.0.3"])))

    def status(peer, forwarded):
        transport = httpx2.HTTPTransport(local_address=peer)
        with httpx2.Client(transport=transport, headers={"X-Forwarded-For": forwarded}) as client:
            return client.post(f"{server.url}/ask/stream", json={"question": "a"}).status_code

    assert [status("127.0.0.3", f"192.0.2.{n}") for n in range(6)] == [200] * 6
    assert status("127.0.0.3", "192.0.2.99, 192.0.2.1") == 429
    assert [status("127.0.0.3", f"2001:db8::{n}") for n in (1, 2)] == [200, 429]
    assert "trusted_proxies" not in server.log
    assert [status("127.0.0.2", f"192.0.2.{n}") for n in range(50, 57)] == [200] + [429] * 6
    assert server.log.count("trusted_proxies") == 1
    kept = server.log.encode() + b"".join(snapshot(server.folder / ".quoth").values())
    assert not any(address in kept for address in (b"192.0.2.", b"127.0.0.2", b"2001:db8"))


def test_any_question_is_answered_or_refused(serve, caplog, meaning):
    server = serve(visitor_burst=10**6, visitor_per_day=10**6)
    optional = dict.fromkeys(("page", "selection", "lang"), st.none() | st.text())

    @given(st.fixed_dictionaries({"question": st.text()}, optional=optional))
    def check(body):
        response = server.post(**body)
        assert response.status_code in (400, 413) or "event: done" in response.text

    check()
    assert "Traceback" not in caplog.text


@pytest.mark.waits
@pytest.mark.filterwarnings(
    "ignore::ResourceWarning", "ignore::pytest.PytestUnraisableExceptionWarning"
)
def test_schemathesis_finds_no_server_error(serve, caplog, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setitem(os.environ, "NO_PROXY", "127.0.0.1")
    server = serve(visitor_burst=10**6)
    schema = schemathesis.openapi.from_dict(server.http.get("/ask/openapi.json").json())
    operations = [result.ok() for result in schema.get_all_operations()]
    assert {"/", "/stream", "/feedback", "/panel"} <= {operation.path for operation in operations}
    cases = [
        op.as_strategy(generation_mode=m) for op in operations for m in schemathesis.GenerationMode
    ]

    @settings(max_examples=300)
    @given(st.one_of(cases))
    def check(case):
        assert case.call(base_url=f"{server.url}/ask").status_code < 500

    check()
    assert "Traceback" not in caplog.text
