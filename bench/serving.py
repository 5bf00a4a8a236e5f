"""What an answer costs the server, how soon it starts, and how many can be open."""

import asyncio
import re
import subprocess
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

import aiohttp
import psutil

from bench.rounds import ROUNDS, alternate, median_and_range
from bench.sites import Sites, home_for, index, peers
from tests.support import fake_claude
from tests.support.fake_claude import KEY, FakeClaude, Text
from tests.support.servers import ProcessServer, free_port, is_listening, until

DELTAS = 300
AT_ONCE = 30
OPEN_STREAMS = 1000
_SECTION = """To turn it on, open the **settings** page and choose the option that suits your \
workload. The change takes effect for new requests only, so restart `worker` afterwards.

- Use the *standard* tier when traffic is steady and you know its size.
- Use the `burst` tier when it is not, at a higher price for each request.

```sh
service update --tier standard --region eu
service restart worker
```

| Tier | Limit |
|---|---|
| standard | 3,000 a second |

"""


def relay(sites: Sites) -> Iterator[str]:
    with _quoth(*sites.large()) as (server, claude, questions):
        claude.default = _markdown_answer
        port = free_port()
        with subprocess.Popen(
            ["node", "relay.js", str(port), claude.url, KEY], cwd=peers()
        ) as node:
            try:
                until(lambda: is_listening(port))
                asked = questions[:AT_ONCE]
                ours = partial(_cpu_ms, server.process.pid, server.url, asked)
                theirs = partial(_cpu_ms, node.pid, f"http://127.0.0.1:{port}", asked)
                for warm_up in (ours, theirs):
                    warm_up()
                pairs = alternate(ours, theirs)
            finally:
                node.kill()
    our_ms, their_ms = (median_and_range(each, 0) for each in zip(*pairs, strict=True))
    ratio = median_and_range(mine / peer for mine, peer in pairs)
    yield f"{our_ms} ms of CPU an answer, the AI SDK {their_ms} ms: {ratio} times"


def first_text(sites: Sites) -> Iterator[str]:
    async def added_ms(url: str, claude: Any, questions: list[str]) -> float:
        headers = {"Authorization": f"Bearer {KEY}", "anthropic-version": "2026-10-21"}
        added = []
        async with aiohttp.ClientSession(headers=headers) as session:

            async def seconds(address: str, body: object) -> float:
                started = time.perf_counter()
                async with session.post(address, json=body) as response:
                    await response.content.readuntil(b"First")
                    elapsed = time.perf_counter() - started
                    await response.read()
                return elapsed

            for question in questions:
                through = await seconds(f"{url}/ask/stream", {"question": question})
                direct = await seconds(f"{claude.url}/v1/messages", claude.requests[-1])
                added.append(1000 * (through - direct))
        return median(added)

    with _quoth(*sites.large()) as (server, claude, questions):
        claude.default = fake_claude.says(Text(["First", 0.02, " words."]))
        # Each round has questions of its own, or the later ones would find their passages cached.
        shares = [questions[start::ROUNDS] for start in range(ROUNDS)]
        rounds = [asyncio.run(added_ms(server.url, claude, share)) for share in shares]
    added = median_and_range(rounds, 1)
    yield f"{added} ms later than sending the same request straight to the fake Claude"


def worker(sites: Sites) -> Iterator[str]:
    """A worker that has answered both ways, and so holds the SDK, while it embeds the site."""
    # Without the question sets, the large site is Python's documentation.
    with _quoth(*Sites(None).large(), is_embedded=False) as (server, claude, questions):
        claude.default = _markdown_answer
        _cpu_ms(server.process.pid, server.url, questions[:AT_ONCE])
        claude.default = fake_claude.Status(400, "invalid_request_error")
        with ThreadPoolExecutor(AT_ONCE) as threads:
            assert {each.end["mode"] for each in threads.map(server.ask, questions)} == {"quotes"}
        process = psutil.Process(server.process.pid)
        has_model = any("onnxruntime" in mapped.path for mapped in process.memory_maps())
        mib = process.memory_info().rss / 2**20
    yield f"{mib:.0f} MiB on python3.11-doc, {'with' if has_model else 'without'} the model"


def streams(sites: Sites) -> Iterator[str]:
    gate = threading.Event()

    async def hold(url: str, questions: list[str], process: Any) -> str:
        async with aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0)) as session:
            before, responses = process.memory_info().rss, []
            for number in range(OPEN_STREAMS):
                body = {"question": questions[number % len(questions)]}
                responses.append(await session.post(f"{url}/ask/stream", json=body))
                await responses[-1].content.readuntil(b"First")
            kib = (process.memory_info().rss - before) / 1024 / OPEN_STREAMS
            process.cpu_percent()
            await asyncio.sleep(5)
            idle = process.cpu_percent()
            gate.set()
            whole = sum([b'"mode":"claude"' in await each.content.read() for each in responses])
        return f"{whole:,} of {OPEN_STREAMS:,} finished, {kib:.0f} KiB each, {idle}% CPU in silence"

    with _quoth(*sites.large()) as (server, claude, questions):
        _cpu_ms(server.process.pid, server.url, questions)
        claude.default = fake_claude.says(Text(["First", gate, " words."], [(0, 0, 1)]))
        yield asyncio.run(hold(server.url, questions, psutil.Process(server.process.pid)))


@contextmanager
def _quoth(
    name: str, site: Path, questions: list[str], *, is_embedded: bool = True
) -> Iterator[tuple[Any, Any, list[str]]]:
    if is_embedded:  # Or the server would embed it meanwhile, and that would count as answers' CPU.
        name = f"{name}-embedded"
        (home_for(name) / "quoth.toml").write_text("embed_all = true")
    index(name, site)
    roomy = ("VISITOR_BURST", "VISITOR_PER_DAY", "DAILY_ANSWERS", "DAILY_BUDGET_USD")
    with closing(FakeClaude()) as claude:
        env = {f"QUOTH_{setting}": "1000000" for setting in roomy}
        env |= {"QUOTH_STALL_TIMEOUT_S": "120", "QUOTH_ANSWER_TIMEOUT_S": "900"}
        env |= {"ANTHROPIC_API_KEY": KEY, "ANTHROPIC_BASE_URL": claude.url}
        with closing(ProcessServer(home_for(name), env=env)) as server:
            yield server, claude, questions


def _markdown_answer(request: dict[str, Any]) -> Any:
    """A word a delta, in five blocks that each cite a passage."""
    words = re.findall(r"\s*\S+", _SECTION * 5)[:DELTAS]
    paced = [step for word in words for step in (word, 0.02)]
    size, can_cite = len(paced) // 5, bool(fake_claude.results_in(request))
    blocks = [
        Text(paced[n * size : (n + 1) * size], [(n, 0, 1)] if can_cite else []) for n in range(5)
    ]
    return fake_claude.steps(request, *blocks)


def _cpu_ms(pid: int, url: str, questions: list[str]) -> float:
    async def ask(session: aiohttp.ClientSession, question: str) -> None:
        async with session.post(f"{url}/ask/stream", json={"question": question}) as response:
            assert re.search('"mode":"claude"|"finishReason":"stop"', await response.text())

    async def ask_all() -> None:
        async with aiohttp.ClientSession() as session:
            await asyncio.gather(*(ask(session, question) for question in questions))

    process = psutil.Process(pid)
    before = sum(process.cpu_times()[:2])
    asyncio.run(ask_all())
    return float(1000 * (sum(process.cpu_times()[:2]) - before) / len(questions))
