"""Running the app on uvicorn."""

import asyncio
import gc
import logging
import os
import socket
from pathlib import Path

import uvicorn
from uvicorn.supervisors import Multiprocess

from quoth.errors import QuothError
from quoth.home import Home
from quoth.settings import Settings
from quoth.terminal import start_logging
from quoth.web.app import App
from quoth.web.hosts import is_loopback
from quoth.web.streaming import GRACE_S

_FOLDER_VARIABLE = "_QUOTH_WORKER_FOLDER"
_ADDRESS_VARIABLE = "_QUOTH_WORKER_ADDRESS"
_PREVIEW_VARIABLE = "_QUOTH_WORKER_PREVIEW"
_STALLED_READER_MS = 30_000
_OBJECTS_PER_COLLECTION = 10_000

logger = logging.getLogger("quoth")


def serve(home: Home, host: str, port: int, workers: int, *, is_preview: bool = False) -> None:
    """Runs until a signal, then lets the answers in flight finish."""
    home.current_index()  # Having nothing to serve matters more than a port that is taken.
    _allow_many_files()
    with _listen(host, port) as listener:
        # A name such as localhost has been resolved by now.
        bound, port = listener.getsockname()[:2]
        app = App(home, on_loopback=is_loopback(bound), is_preview=is_preview)
        served, config = app.follower.served, _config(app, home.settings, workers)
        shown = f"[{host}]" if ":" in host else host
        address = f"http://{shown}:{port}{served.site.base_path}"
        logger.info("Quoth is serving %s: %s", address, served.describe())
        if workers == 1:
            _collect_less()
            uvicorn.Server(config).run([listener])
            return
        os.environ[_FOLDER_VARIABLE] = str(home.folder)
        os.environ[_ADDRESS_VARIABLE] = bound
        os.environ[_PREVIEW_VARIABLE] = "1" if is_preview else ""
        if not home.settings.secret:
            # Even a secret that could not be kept has to be the same in every worker.
            os.environ["QUOTH_SECRET"] = app.services.secrets[0]
        asyncio.run(app.services.close())
        del app, served
        Multiprocess(config, [listener]).run()


def worker_app() -> App:
    start_logging()
    home = Home.open(Path(os.environ[_FOLDER_VARIABLE]))
    on_loopback = is_loopback(os.environ[_ADDRESS_VARIABLE])
    app = App(home, on_loopback=on_loopback, is_preview=bool(os.environ[_PREVIEW_VARIABLE]))
    _collect_less()
    return app


def _collect_less() -> None:
    """One request to the model is thousands of objects, which go without the collector's help."""
    gc.freeze()
    gc.set_threshold(_OBJECTS_PER_COLLECTION)


def _config(app: App, settings: Settings, workers: int) -> uvicorn.Config:
    return uvicorn.Config(
        f"{__name__}:worker_app" if workers > 1 else app,
        factory=workers > 1,
        workers=workers,
        lifespan="on",
        ws="none",
        # The access log would hold addresses, and questions in ?q=.
        access_log=False,
        log_config=None,
        server_header=False,
        forwarded_allow_ips=["127.0.0.1", "::1", *map(str, settings.trusted_proxies)],
        timeout_graceful_shutdown=int(settings.answer_timeout_s) + GRACE_S,
        timeout_worker_healthcheck=30,
    )


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        raise QuothError(
            f"Cannot listen on {host}:{port}: {error.strerror}. Choose another --host or --port."
        ) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    if hasattr(socket, "TCP_USER_TIMEOUT"):
        # Closing a connection waits for its unread bytes. This has the kernel give up on them.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT, _STALLED_READER_MS)
    return listener


def _allow_many_files() -> None:
    """Each answer holds two sockets, and the usual soft limit is 1,024."""
    if os.name == "posix":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        wanted = 10_240 if hard == resource.RLIM_INFINITY else min(hard, 65_536)
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, wanted), hard))
