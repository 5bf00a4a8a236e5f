"""What an answer costs the server, how soon it starts, and how many can be open."""

import asyncio
import re
import subprocess
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from statistics import median
from typing import Any

import aiohttp
import psutil

from bench.sites import Sites, home_for, index, peers
from tests.support import fake_claude
from tests.support.fake_claude import KEY, FakeClaude, Text
from tests.support.servers import ProcessServer, free_port, is_listening, until

DELTAS = 300
AT_ONCE = 30
ROUNDS = 3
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
    with _quoth(sites) as (server, claude, questions):
        claude.default = _markdown_answer
        port = free_port()
        with subprocess.Popen(
            ["node", "relay.js", str(port), claude.url, KEY], cwd=peers()
        ) as node:
            try:
                until(lambda: is_listening(port))
                relays = [(server.process.pid, server.url), (node.pid, f"http://127.0.0.1:{port}")]
                rounds = [
                    [_cpu_ms(pid, url, questions[:AT_ONCE]) for pid, url in relays]
                    for _ in range(1 + ROUNDS)
                ]
            finally:
                node.kill()
    ours, theirs = map(median, zip(*rounds[1:], strict=True))
    yield f"{ours:.0f} ms of CPU an answer, the AI SDK {theirs:.0f} ms: {ours / theirs:.2f} times"


def first_text(sites: Sites) -> Iterator[str]:
    async def compare(url: str, claude: Any, questions: list[str]) -> list[float]:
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

            for question in questions * 2:
                through = await seconds(f"{url}/ask/stream", {"question": question})
                direct = await seconds(f"{claude.url}/v1/messages", claude.requests[-1])
                added.append(1000 * (through - direct))
        return added

    with _quoth(sites) as (server, claude, questions):
        claude.default = fake_claude.says(Text(["First", 0.02, " words."]))
        added = asyncio.run(compare(server.url, claude, questions))
    yield f"{median(added):.1f} ms later than sending the same request straight to the fake Claude"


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

    with _quoth(sites) as (server, claude, questions):
        _cpu_ms(server.process.pid, server.url, questions)
        claude.default = fake_claude.says(Text(["First", gate, " words."], [(0, 0, 1)]))
        yield asyncio.run(hold(server.url, questions, psutil.Process(server.process.pid)))


@contextmanager
def _quoth(sites: Sites) -> Iterator[tuple[Any, Any, list[str]]]:
    name, site, questions = sites.large()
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
