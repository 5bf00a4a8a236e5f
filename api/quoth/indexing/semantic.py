"""Search by meaning, for English pages, when the `semantic` extra is installed."""

import hashlib
import logging
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from quoth.indexing.store import Page, Store
from quoth.pages.languages import is_english
from quoth.pages.model import Passage
from quoth.storage import Database
from quoth.terminal import progress

MODEL = "Xenova/all-MiniLM-L6-v2"
# Most unrelated texts have a lower cosine than this, and hardly any answers do.
RELATED = 0.3
_DIMENSIONS = 384
_VECTORS_FILE = "vectors.npy"
_CACHE_FORMATS = [["CREATE TABLE vectors (hash BLOB PRIMARY KEY, vector BLOB NOT NULL)"]]

logger = logging.getLogger("quoth")


class Vectors:
    """One row for each passage. A row of zeros is a passage that the model cannot read."""

    def __init__(self, rows: Any, model: Any) -> None:
        self._rows = rows
        self._model = model

    @classmethod
    def open(cls, folder: Path) -> "Vectors | None":
        if not (folder / _VECTORS_FILE).exists() or not (model := _model()):
            return None
        import numpy

        return cls(numpy.load(folder / _VECTORS_FILE).astype("float32"), model)

    def similarities(self, question: str, passage_ids: list[int], limit: int) -> dict[int, float]:
        """Cosines for the nearest passages, and for those given that have a vector."""
        cosines = self._rows @ next(iter(self._model.embed([question[:1000]]))).astype("float32")
        nearest = (-cosines).argpartition(min(limit, len(cosines) - 1))[:limit].tolist()
        return {at: float(cosines[at]) for at in (*nearest, *passage_ids) if cosines[at]}


def write_vectors(folder: Path, state_dir: Path) -> None:
    """Embed the index's English passages, reusing the vectors of any that have not changed."""
    if find_spec("fastembed") is None:
        return
    store = Store(folder)
    texts: dict[int, str] = {}
    for page in store.pages:
        passages = store.passages(page.first, page.end)
        found = {at: _text(page, passage) for at, passage in enumerate(passages, page.first)}
        if page.latin == "english" and is_english(" ".join(found.values())[:5000], page.lang):
            texts |= found
    if not texts or not (model := _model()):
        return
    import numpy

    rows = numpy.zeros((len(store.sizes), _DIMENSIONS), "float16")
    hashes = {
        at: hashlib.sha256(f"{MODEL}\n{text}".encode()).digest() for at, text in texts.items()
    }
    cache = Database(state_dir / "vectors.sqlite", _CACHE_FORMATS)
    try:
        known = dict(cache.connection.execute("SELECT hash, vector FROM vectors"))
        # One at a time: a quantised model's output depends on what else is in the batch.
        for at in progress([at for at in texts if hashes[at] not in known], "Embedding"):
            vector = next(iter(model.embed([texts[at]]))).astype("float16").tobytes()
            known[hashes[at]] = vector
            cache.connection.execute("REPLACE INTO vectors VALUES (?, ?)", (hashes[at], vector))
        with cache.transaction() as db:
            stale = known.keys() - set(hashes.values())
            db.executemany("DELETE FROM vectors WHERE hash = ?", [(key,) for key in stale])
    finally:
        cache.close()
    for at, key in hashes.items():
        rows[at] = numpy.frombuffer(known[key], "float16")
    numpy.save(folder / _VECTORS_FILE, rows)


def _text(page: Page, passage: Passage) -> str:
    body = " ".join(passage.sentences[at].text for at in passage.citable)
    return f"{' > '.join((page.title, *passage.headings))}\n{body}"[:1200]


@cache
def _model() -> Any:
    if find_spec("fastembed") is None:
        return None
    from fastembed import TextEmbedding
    from fastembed.common.model_description import ModelSource, PoolingType

    TextEmbedding.add_custom_model(
        model=MODEL,
        pooling=PoolingType.MEAN,
        normalization=True,
        sources=ModelSource(hf=MODEL),
        dim=_DIMENSIONS,
        model_file="onnx/model_quantized.onnx",
    )
    from huggingface_hub.constants import HF_HUB_CACHE

    try:
        return TextEmbedding(MODEL, cache_dir=HF_HUB_CACHE, threads=1)
    except Exception as error:
        logger.warning(
            "Searching by words only: the model %s did not load (%s). "
            "Allow one download from huggingface.co, or set semantic = false.",
            MODEL,
            error,
        )
        return None
