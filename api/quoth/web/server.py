"""Running the app on uvicorn."""

import asyncio
import gc
import logging
import os
import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import uvicorn
from starlette.types import ASGIApp
from uvicorn.supervisors import Multiprocess

from quoth.collector import collect_seldom
from quoth.errors import QuothError
from quoth.home import Home
from quoth.hosted.bounds import Bounds
from quoth.hosted.following import following
from quoth.indexing.store import live_hosted_index
from quoth.origins import is_loopback
from quoth.terminal import start_logging
from quoth.web.app import App
from quoth.web.proxies import behind_proxies
from quoth.web.streaming import GRACE_S
from quoth.web.waiting import waiting_app

_STALLED_READER_MS = 30_000
_UVICORN_OPTIONS: dict[str, Any] = {
    "ws": "none",
    "access_log": False,  # It would hold addresses, and questions in ?q=.
    "log_config": None,
    "server_header": False,
    "proxy_headers": False,  # behind_proxies reads them.
}

logger = logging.getLogger("quoth")


def serve(
    home: Home, host: str, port: int, workers: int, *, follow: str = "", is_preview: bool = False
) -> None:
    """Runs until a signal, then lets the answers in flight finish.

    `follow` is the address of a hosted site, which is read first if there is no index of it.
    """
    if not follow:
        home.current_index()  # Having nothing to serve matters more than a port that is taken.
    _allow_many_files()
    with _listen(host, port) as listener, ExitStack() as running:
        # A name such as localhost has been resolved by now.
        bound, port = listener.getsockname()[:2]
        origin = f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
        with ExitStack() as starting:
            if follow:
                if not live_hosted_index(home, site_url := Bounds.of(follow).site_url):
                    waiting = behind_proxies(waiting_app(home, site_url), home.settings)
                    starting.enter_context(_meanwhile(waiting, listener))
                    logger.info("Quoth is listening at %s, and getting ready.", origin)
                running.enter_context(following(home, follow))
            app = App(home, on_loopback=is_loopback(bound), is_preview=is_preview)
        served = app.follower.served
        logger.info("Quoth is serving %s%s: %s", origin, served.site.base_path, served.describe())
        del served  # Or its index would stay open after it has been replaced.
        if workers == 1:
            uvicorn.Server(_config(partial(_ready, app, home), home, workers)).run([listener])
            return
        if not home.settings.secret:
            # Even a secret that could not be kept has to be the same in every worker.
            os.environ["QUOTH_SECRET"] = app.services.secrets[0]
        asyncio.run(app.services.close())
        del app
        worker = partial(_worker, home.folder, is_loopback(bound), is_preview)
        Multiprocess(_config(worker, home, workers), [listener]).run()


def _worker(folder: Path, on_loopback: bool, is_preview: bool) -> ASGIApp:
    start_logging()
    collect_seldom()
    home = Home.open(folder)
    return _ready(App(home, on_loopback=on_loopback, is_preview=is_preview), home)


def _ready(app: App, home: Home) -> ASGIApp:
    gc.freeze()
    return behind_proxies(app, home.settings)


@contextmanager
def _meanwhile(app: ASGIApp, listener: socket.socket) -> Iterator[None]:
    """Serve another app during the block. After it, connections wait in the listener's queue."""
    # A connection that is kept alive would be reset at the end, perhaps under a request.
    closing = [("Connection", "close")]
    config = uvicorn.Config(
        app, lifespan="off", timeout_graceful_shutdown=1, headers=closing, **_UVICORN_OPTIONS
    )
    server = uvicorn.Server(config)
    # Uvicorn closes the socket that it is given.
    thread = threading.Thread(target=server.run, args=([listener.dup()],), daemon=True)
    thread.start()
    try:
        yield
    finally:
        server.should_exit = True
        thread.join()


def _config(make_app: Callable[[], ASGIApp], home: Home, workers: int) -> uvicorn.Config:
    return uvicorn.Config(
        make_app,
        factory=True,
        workers=workers,
        lifespan="on",
        timeout_graceful_shutdown=int(home.settings.answer_timeout_s) + GRACE_S,
        timeout_worker_healthcheck=30,
        **_UVICORN_OPTIONS,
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
