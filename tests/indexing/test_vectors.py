import socket
import sqlite3
import threading
import time
from contextlib import closing, contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy
import pytest

from quoth.home import Home
from quoth.indexing.meaning import loading, vectors
from quoth.indexing.meaning.model_files import find_model
from quoth.settings import DEFAULT_EMBEDDING_MODEL
from quoth.web import embedding
from tests.support.servers import until
from tests.support.sites import TEAPOT, configure, index_site, open_index, page, run, write

pytestmark = pytest.mark.usefixtures("meaning")

IMPATIENT = """import quoth.cli
from quoth.indexing.meaning import model_files
model_files.STALL_S = 1
quoth.cli.main()"""
RUSSIAN = {
    "a.html": page("Чай", "<p>Зелёный чай заваривают три минуты.</p>", lang="en"),
    "b.html": page("Кофе", "<p>Кофе варят пять минут, а чай нет.</p>", lang="en"),
}


def by_words(folder):
    configure(folder, semantic=False)
    return open_index(folder)


def embedded(index):
    file = index.folder / "vectors.npy"
    return int(numpy.load(file).any(axis=1).sum()) if file.exists() else 0


def test_a_question_in_other_words_finds_its_page(tmp_path):
    index = index_site(tmp_path)
    query = index.query("Does it cost money?")
    assert by_words(tmp_path).search(query) == []
    assert index.page_of(index.search(query)[0]).title == "Licence"


def test_a_rebuild_embeds_only_what_changed(tmp_path):
    index_site(tmp_path)
    planted = numpy.eye(384, dtype="float16")[0].tobytes()
    with closing(sqlite3.connect(tmp_path / ".quoth/vectors.sqlite")) as db, db:
        db.execute("UPDATE vectors SET vector = ?", (planted,))
    index = index_site(tmp_path, {"licence.html": page("Licence", "<p>It costs a pound.</p>")})
    rows = numpy.load(index.folder / "vectors.npy")
    fresh = [at for at, row in enumerate(rows) if row.tobytes() != planted]
    assert fresh == [index.page_at("licence.html").first]


def test_a_damaged_cache_is_made_again(tmp_path):
    def rows():
        return numpy.load(index_site(tmp_path).folder / "vectors.npy")

    expected, file = rows(), tmp_path / ".quoth/vectors.sqlite"
    whole, vector = file.read_bytes(), expected[0].tobytes()
    for content in (
        b"not a database" * 99,
        whole[: len(whole) // 2],
        whole.replace(b"vector BLOB", b"vec\xffor BLOB"),
        whole.replace(vector, vector[:400].ljust(len(vector), b"\0")),
        whole.replace(vector, b"\xff" * len(vector)),
    ):
        assert content != whole
        file.write_bytes(content)
        assert (rows() == expected).all()


def test_a_language_that_the_model_does_not_know_ranks_as_without_it(tmp_path):
    index = index_site(tmp_path, TEAPOT | RUSSIAN)
    query = index.query("Сколько минут заваривать чай?")
    assert index.search(query) == by_words(tmp_path).search(query) != []
    assert not numpy.load(index.folder / "vectors.npy")[index.page_at("a.html").first].any()


def test_a_rebuild_has_the_vectors_of_a_clean_build(tmp_path, monkeypatch):
    monkeypatch.setattr(vectors, "MOST_BYTES", 100)
    assert embedded(index_site(tmp_path)) == 0
    configure(tmp_path, embed_all=True)
    assert embedded(index := index_site(tmp_path)) == len(index.sizes)
    configure(tmp_path)
    assert embedded(index_site(tmp_path)) == 0


def test_a_server_embeds_each_index_that_its_build_left(serve, monkeypatch):
    monkeypatch.setattr(vectors, "MOST_BYTES", 100)
    monkeypatch.setattr(embedding, "_LOOK_EVERY_S", 0.02)
    server = serve(dict(TEAPOT))  # Its own build, and not a copy of the shared one.
    until(lambda: server.ask("Does it cost money?").sources[:1] == ["/licence.html"])
    folder = server.app.follower.served.home.folder
    assert open_index(folder).vectors is not None  # For `quoth ask` and `quoth eval` too.
    index_site(folder, {"pets.html": page("Pets", "<p>Dogs are welcome.</p>")})
    until(lambda: server.ask("Can my puppy visit?").sources[:1] == ["/pets.html"])
    assert len(list(folder.glob(".quoth/vectors-*.npy"))) == 1


def test_vectors_are_used_only_once_whole_and_are_then_a_builds(tmp_path, monkeypatch):
    expected = index_site(tmp_path / "small").vectors
    monkeypatch.setattr(vectors, "MOST_BYTES", 100)
    monkeypatch.setattr(vectors, "_BATCH", 2)
    index, home, stop = index_site(tmp_path), Home.open(tmp_path), threading.Event()
    read, texts = index.embedder.read, []

    def read_and_stop(text):
        texts.append(text)
        stop.set()
        return read(text)

    monkeypatch.setattr(index.embedder, "read", read_and_stop)
    vectors.finish_vectors(index.folder, home, index.embedder, stop)
    assert len(texts) == 2 and open_index(tmp_path).vectors is None
    vectors.finish_vectors(index.folder, home, index.embedder, threading.Event())
    assert len(texts) == len(index.sizes) and (open_index(tmp_path).vectors == expected).all()


def own_model(folder, edit=lambda tokenizer: tokenizer):
    files = find_model(DEFAULT_EMBEDDING_MODEL, folder)
    tokenizer = edit(files.tokenizer.read_bytes())
    return write(folder, {"tokenizer.json": tokenizer, "model.onnx": files.network.read_bytes()})


def test_the_same_bytes_under_another_name_keep_their_vectors(tmp_path):
    index_site(tmp_path)
    configure(tmp_path, embedding_model=own_model(tmp_path / "own").name)
    index = open_index(tmp_path)
    assert index.page_of(index.search(index.query("Does it cost money?"))[0]).title == "Licence"


def test_other_bytes_under_the_same_name_get_new_vectors(tmp_path, caplog):
    configure(tmp_path, embedding_model=own_model(tmp_path / "own").name)
    before = numpy.load(index_site(tmp_path).folder / "vectors.npy")
    own_model(tmp_path / "own", lambda tokenizer: tokenizer.replace(b'"tea":', b'"teaa":'))
    loading._load.cache_clear()  # As a restart does.
    stale = open_index(tmp_path)
    assert stale.embedder and stale.search(stale.query("Does it cost money?")) == []
    assert "made with another model" in caplog.text
    index = index_site(tmp_path)
    assert (numpy.load(index.folder / "vectors.npy") != before).any()
    assert index.page_of(index.search(index.query("Does it cost money?"))[0]).title == "Licence"


def test_a_model_that_does_not_load_is_not_blamed_on_the_download(tmp_path, caplog):
    configure(tmp_path, embedding_model=own_model(tmp_path / "own", lambda _: b"{").name)
    assert index_site(tmp_path).embedder is None
    assert "own/model.onnx" in caplog.text and "download" not in caplog.text


class Hub(BaseHTTPRequestHandler):
    """Every file is `{}`, and those of `my/private` need a token."""

    def do_GET(self):
        self.server.heard.append((self.path, self.headers))
        if self.path.startswith("/my/private") and not self.headers["Authorization"]:
            status, headers = 401, {"X-Error-Code": "RepoNotFound"}
        else:
            status, headers = 200, {"X-Repo-Commit": "a" * 40, "ETag": '"b"'}
        self.send_response(status)
        for name, value in (headers | {"Content-Length": "2"}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(b"{}" if self.command == "GET" else b"")

    do_HEAD = do_GET

    def log_message(self, *arguments):
        pass


@contextmanager
def hub_of(handler):
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as hub:
        hub.heard = []
        threading.Thread(target=hub.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield hub, f"http://127.0.0.1:{hub.server_port}"
        finally:
            hub.shutdown()


@pytest.mark.parametrize("model", [DEFAULT_EMBEDDING_MODEL, "my/public", "my/private"])
def test_the_hub_gets_no_telemetry_and_a_token_only_for_a_private_model(tmp_path, model):
    configure(write(tmp_path, {"site/a.html": TEAPOT["index.html"]}), embedding_model=model)
    with hub_of(Hub) as (hub, address):
        env = {"HF_ENDPOINT": address, "HF_TOKEN": "hf_mine"}
        env |= {"HF_HOME": str(tmp_path / "hub"), "AI_AGENT": "some-editor"}
        run(tmp_path, "index", "site", env=env)
    assert list(tmp_path.glob("hub/**/model_quantized.onnx"))
    assert all(path.startswith(f"/{model}/resolve/") for path, _ in hub.heard)
    assert not any("agent/" in headers["User-Agent"] for _, headers in hub.heard)
    assert any("hf_mine" in str(headers) for _, headers in hub.heard) == (model == "my/private")


@pytest.fixture
def silent_hub(tmp_path, keep):
    """The environment for a hub that accepts connections and says nothing, with an empty cache."""
    listener = keep(socket.create_server(("127.0.0.1", 0)))
    listener.setblocking(False)
    address = f"http://127.0.0.1:{listener.getsockname()[1]}"
    return listener, {"HF_ENDPOINT": address, "HF_HUB_CACHE": str(tmp_path / "hub")}


def test_a_silent_hub_means_one_warning_and_words(tmp_path, silent_hub):
    write(tmp_path / "site", TEAPOT)
    write(tmp_path, {"impatient.py": IMPATIENT})
    result = run(tmp_path, "index", "site", module="impatient", env=silent_hub[1])
    assert result.stderr.count("Working by words only") == 1 and "Indexed 5 pages" in result.stdout


class SlowHub(Hub):
    """Its tokenizer takes 1.2 seconds to arrive, and never stops for long."""

    def do_GET(self):
        if not self.path.endswith("tokenizer.json"):
            super().do_GET()
            return
        self.send_response(200)
        self.send_header("X-Repo-Commit", "a" * 40)
        self.send_header("ETag", '"c"')
        self.send_header("Content-Length", "1200000")
        self.end_headers()
        for _ in range(12 if self.command == "GET" else 0):
            self.wfile.write(b" " * 100_000)
            time.sleep(0.1)

    do_HEAD = do_GET


def test_a_slow_download_has_not_stalled(tmp_path):
    write(tmp_path, {"site/a.html": TEAPOT["index.html"], "impatient.py": IMPATIENT})
    with hub_of(SlowHub) as (_, address):
        env = {"HF_ENDPOINT": address, "HF_HUB_CACHE": str(tmp_path / "hub")}
        result = run(tmp_path, "index", "site", module="impatient", env=env)
    assert "stalled" not in result.stderr and list(tmp_path.glob("hub/**/model_quantized.onnx"))


@pytest.mark.parametrize("reason", ["turned off", "Russian"])
def test_nothing_is_fetched_that_would_not_be_used(tmp_path, silent_hub, reason):
    listener, env = silent_hub
    russian = {name: text.replace('lang="en"', 'lang="ru"') for name, text in RUSSIAN.items()}
    write(tmp_path / "site", russian if reason == "Russian" else TEAPOT)
    configure(tmp_path, semantic=reason == "Russian")
    run(tmp_path, "index", "site", env=env)
    run(tmp_path, "ask", "чай port", env=env)
    with pytest.raises(BlockingIOError):
        listener.accept()


def test_the_models_runtime_is_told_not_to_report_before_it_is_imported(tmp_path):
    write(tmp_path / "site", TEAPOT)
    watch = """import os, sys, quoth.cli
def see(event, details):
    if event == "import" and details[0] == "onnxruntime":
        print("telemetry off:", os.environ["ORT_DISABLE_TELEMETRY"])
sys.addaudithook(see)
quoth.cli.main()"""
    write(tmp_path, {"watched.py": watch})
    result = run(tmp_path, "index", "site", module="watched", env={"ORT_DISABLE_TELEMETRY": "0"})
    assert "telemetry off: 1" in result.stdout
