"""An embedding model's two files, from a folder or from the Hugging Face hub."""

import hashlib
import logging
import os
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any, NamedTuple

from quoth.errors import QuothError
from quoth.settings import DEFAULT_EMBEDDING_MODEL

_TOKENIZER = "tokenizer.json"
_NETWORKS = ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", "model.onnx")
STALL_S = 10
_LONGEST_DOWNLOAD_S = 120
_CHUNK_BYTES = 100_000


class ModelFiles(NamedTuple):
    tokenizer: Path
    network: Path

    def digest(self) -> str:
        """What vectors belong to. A name may come to mean other bytes, or two names the same."""
        digests = []
        for path in self:
            with path.open("rb") as file:
                digests.append(hashlib.file_digest(file, "sha256").digest())
        return hashlib.sha256(b"".join(digests)).hexdigest()


def find_model(name: str, home_folder: Path) -> ModelFiles:
    """A folder wins over a name on the hub, which is asked only once. Raises QuothError."""
    folder = home_folder / Path(name).expanduser()
    if folder.is_dir():
        found = _located(lambda file: folder / file if (folder / file).is_file() else None)
    elif name.startswith((".", "/", "~")):
        raise QuothError(f"{folder} is not a folder")
    else:
        os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"  # The hub's client reads it when imported.
        found = _located(partial(_cached, name)) or _located(partial(_download, name))
    if not found:
        raise QuothError(f"{name} needs {_TOKENIZER} and onnx/model.onnx")
    return found


def _located(locate: Callable[[str], Path | None]) -> ModelFiles | None:
    tokenizer, network = locate(_TOKENIZER), next(filter(None, map(locate, _NETWORKS)), None)
    return ModelFiles(tokenizer, network) if tokenizer and network else None


def _cached(name: str, file: str) -> Path | None:
    from huggingface_hub import try_to_load_from_cache

    path = try_to_load_from_cache(name, file)
    return Path(path) if isinstance(path, str) else None


def _download(name: str, file: str, token: bool | None = False) -> Path | None:
    """With a token of None the client sends the owner's, which only a private model is given."""
    from huggingface_hub import constants, errors, hf_hub_download
    from huggingface_hub.utils.tqdm import tqdm

    news: SimpleQueue[Path | Exception | None] = SimpleQueue()  # None for some more bytes.

    class Bar(tqdm):
        def __init__(self, **options: Any) -> None:
            options.update(desc=f"Fetching {name}", leave=False, disable=None)
            super().__init__(**options)  # type: ignore[no-untyped-call]

        def update(self, n: Any = 1) -> Any:
            news.put(None)
            return super().update(n)

    def fetch() -> None:
        try:
            news.put(Path(hf_hub_download(name, file, token=token, tqdm_class=Bar)))
        except Exception as error:
            news.put(error)

    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)  # It warns of each retry.
    # Or it tells of its progress only every 10 MB, and a slow line would seem to have stalled.
    constants.DOWNLOAD_CHUNK_SIZE = _CHUNK_BYTES
    # It retries for minutes, so it runs in a thread that can be left behind.
    threading.Thread(target=fetch, daemon=True).start()
    may_be_private = token is False and name != DEFAULT_EMBEDDING_MODEL
    end = time.monotonic() + _LONGEST_DOWNLOAD_S
    with suppress(Empty):
        while time.monotonic() < end:
            match news.get(timeout=STALL_S):
                case Path() as path:
                    return path
                case errors.RemoteEntryNotFoundError():
                    return None
                case errors.RepositoryNotFoundError() if may_be_private:
                    return _download(name, file, token=None)
                case Exception() as error:
                    raise error
    raise QuothError("its download stalled")
