import gc
import multiprocessing.forkserver
import os
import re
import shutil
import threading
import time
from collections import Counter
from contextlib import ExitStack, closing
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from tests.support.fake_claude import KEY, FakeClaude
from tests.support.forking import fork_server
from tests.support.servers import Clock, RedisServer, ThreadServer
from tests.support.sites import TEAPOT, configure, index_site, write

# Whoever runs the tests may have a real key. Nothing here, or started from here, may see it.
for name in list(os.environ):
    if name.upper().startswith(("ANTHROPIC_", "QUOTH_")):
        del os.environ[name]
# Hundreds of tests start Quoth, and each would compile it afresh.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


# Tests run with the defaults, and those of one process share one loaded model. These folders do
# not test what is found, and start hundreds of processes that would each load it.
BY_WORDS = {"browser", "checking", "hosted", "limits", "pages", "publishing", "reading"}
ONLY_FOR_SERVING = re.compile(
    r"visitor_|daily_|price_|\w+_timeout_s|\w+_tokens|redis_url|secret|trusted_proxies"
)


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item):
    """A hook, so that it also holds for fixtures that outlive a test."""
    if item.path.relative_to(Path(__file__).parent).parts[0] in BY_WORDS:
        os.environ["QUOTH_SEMANTIC"] = "false"
    else:
        os.environ.pop("QUOTH_SEMANTIC", None)


@pytest.fixture(scope="module", autouse=True)
def _collected():
    """Or hundreds of servers' indexes would be freed at once, in the middle of some test."""
    yield
    gc.collect()
    gc.freeze()


@pytest.fixture
def meaning(monkeypatch):
    """For a test that needs the model, in whichever folder."""
    monkeypatch.delenv("QUOTH_SEMANTIC", raising=False)


@pytest.fixture
def words(monkeypatch):
    monkeypatch.setenv("QUOTH_SEMANTIC", "false")


@pytest.fixture(params=["words", "meaning"])
def footing(request):
    request.getfixturevalue(request.param)
    return request.param


@pytest.fixture
def keep():
    """Closes what it is given when the test ends."""
    with ExitStack() as stack:
        yield lambda resource: stack.enter_context(closing(resource))


@pytest.fixture
def claude(keep):
    fake = keep(FakeClaude())
    yield fake
    assert fake.rejected == []


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def redis(keep, tmp_path):
    return keep(RedisServer(tmp_path))


@pytest.fixture(params=["sqlite", "redis"])
def store(request):
    """The settings for each store."""
    if request.param == "sqlite":
        return {}
    return {"redis_url": request.getfixturevalue("redis").url, "secret": "s" * 32}


@pytest.fixture(scope="session")
def indexed(tmp_path_factory):
    """A folder with these pages indexed under these settings, made once, for tests to copy."""
    folders = {}

    def indexed(pages, settings):
        kept = {name: value for name, value in settings.items() if not ONLY_FOR_SERVING.match(name)}
        variables = sorted(item for item in os.environ.items() if item[0].startswith("QUOTH_"))
        if (key := repr((pages, kept, variables))) not in folders:
            folder = tmp_path_factory.mktemp("indexed")
            configure(folder, **kept)
            index_site(folder, pages, add_button=True)
            folders[key] = folder
        return folders[key]

    return indexed


@pytest.fixture
def prepare(tmp_path, claude, indexed):
    """An indexed site with these settings, which talks to the fake Claude unless key=None."""

    def prepare(pages=TEAPOT, key=KEY, **settings):
        is_shared = pages is TEAPOT and not any(tmp_path.iterdir())
        if is_shared:
            shutil.copytree(indexed(pages, settings), tmp_path, dirs_exist_ok=True)
        # The site is tiny, so a small budget is what makes Quoth search it and not send it whole.
        configure(tmp_path, **{"context_tokens": 100, "visitor_burst": 1000} | settings)
        env = f"ANTHROPIC_API_KEY={key or ''}\nANTHROPIC_BASE_URL={claude.url}\n"
        write(tmp_path, {".env": env})
        if not is_shared:
            index_site(tmp_path, pages, add_button=True)
        return tmp_path

    return prepare


@pytest.fixture
def serve(prepare, keep, clock):
    return lambda *pages, **settings: keep(ThreadServer(prepare(*pages, **settings), clock))


@pytest.fixture
def clear_of_midnight():
    """A server in another process has the real clock, and its day must outlast the test."""
    left_s = -time.time() % 86400
    time.sleep(left_s if left_s < 180 else 0)


def pytest_terminal_summary(terminalreporter):
    reports = terminalreporter.stats.get("skipped", [])
    reasons = Counter(report.longrepr[2].removeprefix("Skipped: ") for report in reports)
    if reasons:
        terminalreporter.section("Not tested on this machine")
        for reason, count in reasons.most_common():
            terminalreporter.line(f"{count} skipped: {reason}")
        terminalreporter.line("On Debian, .ci/run installs all that is missing.")


def pytest_configure(config):
    if not hasattr(config, "workerinput"):
        stack = ExitStack()
        stack.enter_context(fork_server())
        config.add_cleanup(stack.close)


def pytest_collection():
    gc.disable()  # Imports make millions of objects, and all of them stay.


def pytest_collection_modifyitems(items):
    """A long wait at the end would leave the cores idle."""
    items.sort(key=lambda item: not item.get_closest_marker("waits"))


def pytest_collection_finish():
    gc.freeze()
    gc.set_threshold(10_000)
    gc.enable()
    # Beside a thread, Quoth takes its workers from a small server. Forking pytest costs more.
    threading.Thread(target=threading.Event().wait, daemon=True).start()
    multiprocessing.set_forkserver_preload(["tests.support.warm"])
    multiprocessing.forkserver.ensure_running()
