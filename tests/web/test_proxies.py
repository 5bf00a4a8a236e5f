import asyncio
import re
import subprocess
import threading
from contextlib import closing, contextmanager
from functools import partial

import pytest

from quoth.settings import Settings
from quoth.web.proxies import behind_proxies
from tests.support.desk import PASSWORD
from tests.support.fake_claude import Text, says
from tests.support.servers import Client, free_port, is_listening, program, read_until, until
from tests.support.sites import ROOT, write
from tests.web.test_waiting import FirstRead

pytestmark = pytest.mark.usefixtures("words")

NGINX_LINE = r"proxy_set_header [^;]+;"


def nginx(folder, port, upstream, lines=None):
    """The example, or else a bare proxy_pass with these lines beside it."""
    site = (ROOT / "deploy/nginx.conf").read_text()
    if lines is not None:
        site = f"server {{ server_name\n location / {{ proxy_pass http://{upstream}; {lines} }} }}"
    site = site.replace("127.0.0.1:8000", upstream)
    site = re.sub(r"listen .*443.*;", "", site).replace(
        "server_name", f"listen 127.0.0.1:{port}; #"
    )
    site = re.sub(r"ssl_.*;", "", site)
    temporary = "".join(
        f"{kind}_temp_path {folder};"
        for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    )
    # Compression and buffering are on, as distributions have them.
    main = f"pid pid; events {{}} http {{ access_log off; gzip on; {temporary} {site} }}"
    write(folder, {"nginx.conf": f"daemon off; master_process off; {main}"})
    return [program("nginx"), "-p", folder, "-e", "stderr", "-c", "nginx.conf"]


def caddy(folder, port, upstream):
    site = (ROOT / "deploy/Caddyfile").read_text().replace("127.0.0.1:8000", upstream)
    site = site.replace("example.org", f"http://127.0.0.1:{port}")
    options = f"admin off\ndefault_bind 127.0.0.1\nstorage file_system {folder}"
    write(folder, {"Caddyfile": f"{{\n{options}\n}}\n{site}"})
    return ["env", f"XDG_CONFIG_HOME={folder}", program("caddy"), "run", "--config", "Caddyfile"]


@contextmanager
def behind(proxy, server):
    """A client that asks through the proxy, as a browser on plain HTTP does."""
    port = free_port()
    command = proxy(server.folder, port, f"127.0.0.1:{server.port}")
    client = Client(f"http://127.0.0.1:{port}")
    client.http.headers["Origin"] = client.url
    with subprocess.Popen(command, cwd=server.folder) as process, closing(client.http):
        try:
            until(lambda: is_listening(port))
            yield client
        finally:
            process.kill()


@pytest.mark.parametrize("proxy", [nginx, caddy])
def test_answers_stream_through_the_example_proxies(serve, claude, caplog, proxy):
    with behind(proxy, serve(visitor_burst=2)) as client:
        question = {"question": "port"}
        for route, body in (("stream", {"json": question}), ("", {"data": question})):
            gate = threading.Event()
            claude.will(says(Text(["Early words", gate, " and late ones."])))
            with client.http.stream("POST", f"/ask/{route}", **body) as response:
                chunks = response.iter_text()
                assert "late ones" not in read_until(chunks, "Early words")
                gate.set()
                read_until(chunks, "late ones")
        assert client.post(headers={"X-Forwarded-For": "192.0.2.7"}).status_code == 429
    assert "proxy" not in caplog.text


@pytest.mark.parametrize(
    "lines",
    [
        "",
        "proxy_http_version 1.1;",
        "proxy_set_header X-Forwarded-For $remote_addr;",
        "proxy_set_header X-Forwarded-For $remote_addr; proxy_set_header Host $host;",
    ],
)
def test_the_lines_that_the_owner_is_told_mend_nginx(serve, caplog, lines):
    server = serve(key=None)
    with behind(partial(nginx, lines=lines), server) as client:
        assert [client.post().status_code for _ in range(2)] == [403, 403]
    told = re.findall(NGINX_LINE, caplog.text)
    assert sorted(told) == sorted(re.findall(NGINX_LINE, (ROOT / "deploy/nginx.conf").read_text()))
    with behind(partial(nginx, lines=" ".join(told)), server) as client:
        assert client.post().status_code == 200


def test_a_bare_nginx_is_noticed_with_no_browser(serve, caplog):
    with behind(partial(nginx, lines="proxy_http_version 1.0;"), serve(key=None)) as client:
        del client.http.headers["Origin"]
        assert client.post().status_code == 200
    assert "set X-Forwarded-For" in caplog.text


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "docs.example"},
        {"X-Real-IP": "192.0.2.1"},
        {"Origin": "https://www.example", "Sec-Fetch-Site": "same-origin"},
        {"Origin": "https://docs.example", "Sec-Fetch-Site": "cross-site"},
    ],
)
def test_a_proxy_that_names_no_visitor_is_reported_once(serve, caplog, headers):
    server = serve(key=None, api_url="https://ask.example", site_url="https://docs.example")
    assert [server.post(headers=headers).status_code for _ in range(2)] == [200, 200]
    assert caplog.text.count("set X-Forwarded-For") == 1


def test_direct_use_is_taken_for_no_proxy(serve, caplog):
    server = serve(key=None, allowed_origins=["http://localhost:1313"])
    for headers in (
        {},
        {"Host": "localhost"},
        {"Host": "[::1]:8000"},
        {"Origin": server.url, "Sec-Fetch-Site": "same-origin"},
        {"Origin": "http://localhost:1313", "Sec-Fetch-Site": "cross-site"},
        {"Origin": "http://other.example", "Sec-Fetch-Site": "cross-site"},
    ):
        for _ in range(6):
            server.post(headers=headers)
    assert "proxy" not in caplog.text


@pytest.mark.parametrize(
    ("peer", "headers", "visitor"),
    [
        ("10.1.2.3", {"x-visitor": "203.0.113.1", "x-forwarded-for": "192.0.2.1"}, "203.0.113.1"),
        ("10.1.2.3", {"x-forwarded-for": "192.0.2.1"}, "10.1.2.3"),
        ("198.51.100.7", {"x-visitor": "203.0.113.1"}, "198.51.100.7"),
    ],
)
def test_only_a_trusted_proxy_names_a_visitor_and_only_in_the_chosen_header(peer, headers, visitor):
    seen = []

    async def app(scope, receive, send):
        seen.append(scope["client"][0])

    settings = Settings(trusted_proxies=["10.0.0.0/8"], visitor_header="X-Visitor")
    raw = [(name.encode(), value.encode()) for name, value in headers.items()]
    scope = {"type": "http", "client": (peer, 1), "headers": raw}
    asyncio.run(behind_proxies(app, settings)(scope, None, None))
    assert seen == [visitor]


def test_a_strangers_guesses_do_not_lock_the_owner_out_during_a_first_read(
    tmp_path, keep, monkeypatch
):
    monkeypatch.setenv("QUOTH_DESK_PASSWORD", PASSWORD)
    server = keep(FirstRead(tmp_path))

    def sign_in(address, password):
        headers = {"X-Forwarded-For": address, "Sec-Fetch-Site": "same-origin"}
        headers |= {"Sec-Fetch-Mode": "navigate", "Sec-Fetch-Dest": "document"}
        sent = server.http.post("/docs/ask/desk/", data={"password": password}, headers=headers)
        return sent.status_code

    assert [sign_in("192.0.2.1", "a guess") for _ in range(9)] == [401] * 8 + [429]
    assert sign_in("192.0.2.2", PASSWORD) == 303
