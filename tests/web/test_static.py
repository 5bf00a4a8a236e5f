import gzip
import http.client
import os
import random

import brotli
import pytest

from quoth.home import Home
from quoth.publishing.finish import finish_folder, go_live
from quoth.reading.survey import survey_folder
from tests.support.servers import ThreadServer
from tests.support.sites import TEAPOT, page, write

pytestmark = pytest.mark.usefixtures("words")

CSS = b"p { color: teal }\n" * 100
FILES = TEAPOT | {
    "404.html": page("Lost", "<p>No such tea.</p>"),
    "docs/index.html": page("Docs", "<p>All the docs.</p>"),
    "guide.html": page("Guide", "<p>The guide.</p>"),
    "thé vert.html": '<meta charset="iso-8859-1"><p>café'.encode("latin-1"),
    "a.css": CSS,
    "a.css.gz": gzip.compress(CSS),
    "a.css.br": brotli.compress(CSS),
    "app.3f9a1c2e.js": "1",
    "logo.png": b"\x89PNG",
    ".env": "SECRET",
    ".git/config": "SECRET",
}


@pytest.fixture
def server(serve):
    return serve(FILES)


def raw_get(server, path):
    connection = http.client.HTTPConnection("127.0.0.1", server.port)
    connection.request("GET", path)
    response = connection.getresponse()
    result = response.status, response.read()
    connection.close()
    return result


def test_clean_urls_folders_and_the_sites_404(server):
    for path, words in {"/": "small web", "/install": "Installing", "/guide": "The guide"}.items():
        response = server.http.get(path)
        assert response.status_code == 200 and words in response.text
    assert server.http.get("/docs?a=1").headers["location"] == "./docs/?a=1"
    missing = server.http.get("/no/such/page")
    assert missing.status_code == 404 and "No such tea" in missing.text
    assert server.http.post("/install.html").status_code == 405


def test_precompressed_files_are_used_when_taken_and_fresh(server):
    def encoding(accepted):
        response = server.http.get("/a.css", headers={"Accept-Encoding": accepted})
        assert response.content == CSS and "Accept-Encoding" in response.headers["vary"]
        assert response.headers["content-type"] == "text/css; charset=utf-8"
        return response.headers.get("content-encoding")

    assert [encoding(a) for a in ("gzip, br", "br;q=0, gzip", "identity")] == ["br", "gzip", None]
    os.utime(server.folder / "site/a.css.br", (0, 0))
    assert encoding("br") is None
    assert server.http.get("/install.html").headers["content-encoding"] == "gzip"


def test_validators_ranges_and_cache_headers(server):
    for path in ("/install.html", "/a.css", "/ask/chat.js"):
        first = server.http.get(path)
        assert first.headers["cache-control"] == "no-cache"
        assert first.headers["x-content-type-options"] == "nosniff"
        again = server.http.get(path, headers={"If-None-Match": first.headers["etag"]})
        assert again.status_code == 304
    assert server.http.get("/a.css", headers={"Range": "bytes=0-2"}).content == CSS[:3]
    assert "immutable" in server.http.get("/app.3f9a1c2e.js").headers["cache-control"]
    assert server.http.get("/logo.png").headers["cache-control"] == "no-cache"


def test_a_pages_own_charset_is_not_overruled(server):
    assert server.http.get("/thé vert.html").headers["content-type"] == "text/html"


def test_nothing_private_or_outside_is_served(server):
    site = server.folder / "site"
    (site / "out").symlink_to(server.folder / ".env")
    (site / "in").symlink_to(site / ".env")
    paths = ["/.env", "/%2eenv", "/.git/config", "/../.env", "/%2e%2e/.quoth/secret", "/out", "/in"]
    for path in [*paths, "/docs/../.env", "//etc/passwd", "/a%00b", "/" + "a" * 5000, "/%ff"]:
        status, body = raw_get(server, path)
        assert (status, b"No such tea" in body or body == b"Not Found") == (404, True), path


def test_well_known_is_the_only_dotted_name_served(server):
    public = [".well-known/security.txt", ".well-known/acme-challenge/token"]
    private = [
        ".well-known/.env",
        "docs/.well-known/a.txt",
        ".well-known-old/a",
        ".well-known.html",
    ]
    site = write(server.folder / "site", dict.fromkeys(public + private, "words"))
    (site / ".well-known/link").symlink_to(site / ".env")
    (site / ".link").symlink_to(site / "a.css")
    for path in public:
        assert raw_get(server, f"/{path}") == (200, b"words")
    for path in [*private, ".well-known", ".well-known/link", ".well-known/../.env", ".link"]:
        assert raw_get(server, f"/{path}")[0] == 404, path


def test_a_compressed_file_is_always_the_latest_and_no_range_resumes_it(server):
    text = random.Random(0).randbytes(300_000).hex()
    file = write(server.folder / "site", {"long.txt": text}) / "long.txt"
    response = server.http.get("/long.txt")
    assert (response.text, response.headers["content-encoding"]) == (text, "gzip")
    resuming = {"Range": "bytes=9-", "If-Range": response.headers["etag"]}
    assert server.http.get("/long.txt", headers=resuming).status_code == 200
    before = file.stat()
    file.write_text(text[::-1])
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert server.http.get("/long.txt").text == text[::-1]


def test_what_cannot_gain_or_would_cost_too_much_is_sent_plain(server):
    files = {"huge.txt": "a" * (2**20 + 1), "a.pdf": "a" * 2000, "b.svg": "a" * 2000}
    write(server.folder / "site", files)
    for path, encoding in {"/huge.txt": None, "/a.pdf": None, "/b.svg": "gzip"}.items():
        assert server.http.get(path).headers.get("content-encoding") == encoding
    refusing = server.http.get("/b.svg", headers={"Accept-Encoding": "gzip;q=0"})
    assert "content-encoding" not in refusing.headers


def test_a_site_indexed_in_place_hides_quoths_own_files(tmp_path, keep):
    write(tmp_path, TEAPOT | {"quoth.toml": 'state_dir = "state"'})
    home = Home.open(tmp_path)
    go_live(
        home,
        finish_folder(home, tmp_path, survey_folder(tmp_path, home), add_button=False),
        tmp_path,
    )
    server = keep(ThreadServer(tmp_path))
    paths = ("/", "/quoth.toml", "/state/secret")
    assert [server.http.get(path).status_code for path in paths] == [200, 404, 404]


def test_everything_sits_under_the_base_path(serve):
    server = serve(site_url="https://example.org/my%20docs/")
    assert server.http.get("/").headers["location"] == "/my%20docs/"
    assert server.http.get("/my docs/ask").headers["location"] == "/my%20docs/ask/"
    assert 'href="/my%20docs/ask/"' in server.http.get("/my docs/guide/ports").text
    assert server.http.get("/ask/panel").status_code == 404
    # A platform probes one fixed path, whatever the site's.
    assert server.http.get("/ask/health").status_code == 200
    assert server.ask().sources[0] == "/my%20docs/guide/ports.html"
