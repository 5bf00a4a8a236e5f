import pytest

from quoth.home import Home
from quoth.web.app import App
from tests.support.servers import ThreadServer
from tests.support.sites import run

pytestmark = pytest.mark.usefixtures("words")

STRANGER = {"Host": "rebound.example:8000"}


def test_a_local_build_answers_only_to_names_that_no_stranger_controls(serve):
    server = serve(
        site_url="https://Docs.example",
        api_url="https://ask.example:8443",
        allowed_origins=["https://thé.example"],
    )
    local = ["localhost", "LOCALHOST.:80", "a.localhost:1", "127.0.0.1", "[::1]:80", "192.0.2.1:80"]
    for host in [*local, "docs.example", "ask.example", "xn--th-cja.example:8000"]:
        assert server.http.get("/", headers={"Host": host}).status_code == 200, host
    alike = ["localhost.a.example", "127.0.0.1.a.example", "a.docs.example", "notlocalhost"]
    for host in [*alike, "[::1", "a.example@localhost", "localhost/a", ":80"]:
        assert server.http.get("/", headers={"Host": host}).status_code == 403, host


def test_the_refusal_covers_every_route_and_names_the_setting(serve, claude, caplog):
    server = serve()
    headers = STRANGER | {"Sec-Fetch-Site": "same-origin", "X-Forwarded-Host": "localhost"}
    responses = [server.http.get(path, headers=headers) for path in ("/", "/ask", "/ask/health")]
    responses += [server.post(headers=headers), server.http.post("/ask/mcp", headers=headers)]
    for response in responses:
        assert (response.status_code, response.json()["code"]) == (403, "unknown_host")
        assert "allowed_origins" in response.json()["message"]
    assert claude.requests == []
    assert caplog.text.count("Refused a host name") == 1


def test_a_server_that_is_not_on_loopback_answers_to_any_name(prepare, keep, monkeypatch):
    def exposed(home: Home, clock):
        return App(home, clock, on_loopback=False)

    monkeypatch.setattr("tests.support.servers.App", exposed)
    assert keep(ThreadServer(prepare())).http.get("/", headers=STRANGER).status_code == 200


def test_a_release_answers_to_any_name(prepare, keep):
    folder = prepare(key=None)
    run(folder, "publish", "--from", "site")
    server = keep(ThreadServer(folder / "deployed"))
    assert server.http.get("/", headers=STRANGER).status_code == 200


@pytest.mark.parametrize(
    "site", [{"site_url": "https://docs.example"}, {"allowed_origins": ["https://docs.example"]}]
)
def test_the_apis_host_keeps_its_copy_out_of_search_engines(serve, site):
    server = serve(api_url="https://ask.example", **site)
    for host, robots in {
        "ask.example": "noindex",
        "[::1]": "noindex",
        "docs.example": None,
    }.items():
        for path in ("/", "/install.html", "/llms-full.txt", "/ask/"):
            response = server.http.get(path, headers={"Host": host})
            assert (response.status_code, response.headers.get("x-robots-tag")) == (200, robots)


@pytest.mark.parametrize(
    "settings",
    [
        {"site_url": "https://docs.example"},
        {"api_url": "https://docs.example"},
        {"api_url": "https://Docs.example:443/", "site_url": "https://docs.example"},
        {"api_url": "https://docs.example", "site_url": "http://docs.example"},
        {"api_url": "https://docs.example", "allowed_origins": ["https://docs.example"]},
    ],
)
def test_a_site_on_the_apis_own_origin_stays_in_search_engines(serve, settings):
    server = serve(**settings)
    for host in ("docs.example", "127.0.0.1:8000"):
        response = server.http.get("/", headers={"Host": host})
        assert response.status_code == 200 and "x-robots-tag" not in response.headers
