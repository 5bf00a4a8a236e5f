import pytest
from hypothesis import given
from hypothesis import strategies as st

from quoth.publishing.button import LOADER, Button, api_address
from quoth.settings import Settings
from tests.support.sites import TEAPOT, configure, page, run, snapshot, write

BUTTON = Button("ask", "", "en")
CORNER = BUTTON.html("./", "", corner=True)


def test_the_loader_is_tiny():
    assert len(LOADER.encode()) <= 350


@given(st.lists(st.sampled_from([b"</body>", b"</HTML>", b"\r\n", b"\xe9", b"<p>", b"<!--x-->"])))
def test_adding_changes_no_other_byte_and_twice_changes_nothing(pieces):
    page = b"".join(pieces)
    once = BUTTON.add(page, "./")
    assert once.count(CORNER.encode()) == 1 and once.replace(CORNER.encode(), b"") == page
    assert BUTTON.add(once, "./") == once


@pytest.mark.parametrize(
    "marked",
    [
        "<body><body>x</body>y@</BODY ></html>",
        "<p>x@</body><!-- </body> --><script>'</body>'</script>",
        "<p>&lt;a data-quoth &gt;@</html>",
        "<p>unclosed@",
    ],
)
@pytest.mark.parametrize("codec", ["utf-8", "utf-16"])
def test_the_button_goes_at_the_real_end(marked, codec):
    added = BUTTON.add(marked.replace("@", "").encode(codec), "./")
    assert added.decode(codec) == marked.replace("@", CORNER)


def test_a_placed_button_is_kept_once_and_a_corner_one_follows_the_settings():
    placed = BUTTON.html("/", "")
    assert BUTTON.add(f"{placed}x{placed}".encode(), "./") == f"{placed}x".encode()
    moved = Button("help", "", "en")
    assert moved.add(CORNER.encode(), "./").decode() == moved.html("./", "", corner=True)


def test_the_label_is_in_the_pages_language_and_in_ascii():
    added = BUTTON.add(b'<html lang="ja-JP"><p>', "./").decode("ascii")
    assert ">&#36074;&#21839;</a>" in added and 'href="./ask/?lang=ja"' in added


@pytest.mark.parametrize("path", ["", "/", "/docs", "/docs/ask/"])
def test_the_apis_address_may_be_written_in_several_ways(path):
    settings = Settings(api_url=f"https://api.example{path}")
    assert api_address(settings, "/docs/") == "https://api.example/docs/ask/"


def test_index_changes_nothing_unless_asked_and_then_only_once(tmp_path):
    site = write(tmp_path / "html", TEAPOT | {"google1.html": "google-site-verification: 1"})
    before = snapshot(site)
    assert run(tmp_path, "index", "html").stdout.startswith("Indexed 6 pages")
    assert snapshot(site) == before
    run(tmp_path, "index", "html", "--add-button")
    once = snapshot(site)
    assert once.keys() - before.keys() == {
        "ask/index.html",
        "ask/ask.css",
        "llms.txt",
        "llms-full.txt",
    }
    assert b'href="../ask/"' in once["guide/logs.html"]
    assert once["google1.html"] == before["google1.html"]
    run(tmp_path, "index", "html", "--add-button")
    assert snapshot(site) == once


def test_list_gives_each_file_and_an_absurd_one_is_named_unasked(tmp_path):
    write(tmp_path / "html", TEAPOT | {"deep.html": "<div>" * 5000, "e\x1b.html": ""})
    result = run(tmp_path, "index", "html", "--list")
    assert {"indexed licence.html", "skipped e.html: empty"} <= set(result.stdout.splitlines())
    assert "Skipped deep.html: nested" in result.stderr


def test_a_site_with_its_own_ask_page_is_told_and_can_choose_another_path(tmp_path):
    site = write(tmp_path / "html", TEAPOT | {"ask/index.html": page("AMA", "<p>Ask me.</p>")})
    before = snapshot(site)
    assert "ask_path" in run(tmp_path, "index", "html", "--add-button", ok=False).stderr
    assert snapshot(site) == before
    configure(tmp_path, ask_path="help/me")
    assert "Indexed 6 pages" in run(tmp_path, "index", "html", "--add-button").stdout
    assert 'data-quoth="./help/me/chat.js"' in (site / "index.html").read_text()
