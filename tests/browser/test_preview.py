import signal

from playwright.sync_api import expect

from tests.support.browser import PHONE
from tests.support.servers import ProcessServer, ThreadServer, until
from tests.support.sites import post, snapshot, write

CONFIG = 'SITENAME = "Tea"\nPATH = "content"\nTIMEZONE = "UTC"\nFEED_ALL_ATOM = None\n'


def test_the_open_page_follows_each_save_and_keeps_its_conversation(tmp_path, keep, visit):
    def save(text):
        write(tmp_path, {"content/brewing.md": post("Brewing", f"Steep tea for {text} minutes.")})

    write(tmp_path, {"pelicanconf.py": CONFIG})
    save("two")
    server = keep(ProcessServer(tmp_path, "--watch"))
    wide = visit(f"{server.url}/brewing.html").open().ask("How long do I steep tea?")
    narrow = visit(f"{server.url}/brewing.html", PHONE).open().ask("How long do I steep tea?")
    early = visit(f"{server.url}/serving.html")

    write(tmp_path, {"content/brewing.md": "No metadata."})
    until(lambda: "The site stays as it was" in server.log, 60)
    assert len(wide.requested("/brewing.html")) == 1

    write(tmp_path, {"content/serving.md": post("Serving", "Warm the cups.")})
    for text in ("three", "four", "five"):
        save(text)
    expect(early.page.get_by_text("Warm the cups.")).to_be_attached(timeout=60_000)
    for visitor in (wide, narrow):
        expect(visitor.page.get_by_text("five minutes")).to_be_attached(timeout=60_000)
        expect(visitor.answer).to_be_visible()
        expect(visitor.answer).to_contain_text("two minutes")

    assert not any(b"preview" in file for file in snapshot(tmp_path / "output").values())
    assert any(tmp_path.glob(".quoth/.quoth-converted/*"))
    server.process.send_signal(signal.SIGINT)
    server.process.wait(20)
    assert not (tmp_path / ".quoth/.quoth-converted").exists()

    plain = keep(ThreadServer(tmp_path))
    assert "preview" not in plain.http.get("/brewing.html").text
    for route in ("/ask/preview", "/ask/preview.js"):
        assert plain.http.get(route).status_code == 404
