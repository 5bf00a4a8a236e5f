import pytest

from quoth.errors import QuothError
from quoth.settings import load_settings
from quoth.web.refused_origins import MOST_A_DAY
from tests.support.sites import configure

pytestmark = pytest.mark.usefixtures("words")

WILDCARDS = ["https://*--blog.netlify.app", "https://*.Preview.example.org/"]


@pytest.mark.parametrize(
    "host",
    [
        *("*", "*.org", "*.co.uk", "*.github.io", "*.netlify.app", "*.NETLIFY.app.", "*.ck"),
        *("*blog.netlify.app", "*-blog.netlify.app", "*--.netlify.app", "blog--*.netlify.app"),
        *("*--blog.com", "*example.org", "example.*", "*.*.example.org", "*.0.0.1", "a.org:*"),
        "*.compute.amazonaws.com",
    ],
)
def test_a_wildcard_that_strangers_could_match_is_refused(tmp_path, host):
    configure(tmp_path, allowed_origins=[f"https://{host}"])
    with pytest.raises(QuothError, match="allowed_origins"):
        load_settings(tmp_path)


def test_a_wildcard_lets_previews_ask_and_nobody_else(serve):
    server = serve(key=None, allowed_origins=WILDCARDS, api_url="https://ask.example")
    for name in ("deploy-preview-7--blog.netlify.app", "pr-7.preview.example.org"):
        headers = {"Origin": f"https://{name}"}
        allowed = server.http.get("/ask/chat.js", headers=headers).headers
        assert allowed["access-control-allow-origin"] == f"https://{name}"
        assert server.ask(headers=headers).citations[0]["url"].startswith(f"https://{name}/")
        assert server.http.get("/", headers={"Host": name}).status_code == 200
    for name in ("blog.netlify.app", "a--blog.netlify.app.x.example", "a.b--blog.netlify.app"):
        assert server.post(headers={"Origin": f"https://{name}"}).status_code == 403
        assert server.http.get("/", headers={"Host": name}).status_code == 403
    assert server.ask().citations[0]["url"].startswith("/")


def test_a_refused_origin_is_logged_once_and_a_flood_is_not(serve, caplog):
    server = serve(key=None)
    for _ in range(2):
        server.http.get("/ask/chat.js", headers={"Origin": "https://a.example"})
        asks = {"Origin": "https://b.example", "Access-Control-Request-Method": "POST"}
        server.http.options("/ask/stream", headers=asks)
    server.http.get("/ask/chat.js", headers={"Origin": server.url})
    first, second = caplog.messages
    assert "https://a.example" in first and "https://b.example" in second
    for number in range(2 * MOST_A_DAY):
        server.http.get("/ask/health", headers={"Origin": f"https://{number}.example"})
    assert len(caplog.messages) == MOST_A_DAY + 1
