import asyncio

import pytest

from quoth.web.memo import Memo


def test_the_least_recently_used_goes_when_memory_is_full():
    made = []

    async def use(keys):
        memo = Memo(25_000, at_once=1)
        for key in keys:

            async def make(key=key):
                made.append(key)
                return key * (30_000 if key == "z" else 10_000)

            assert (await memo.get(key, make))[0] == key

    asyncio.run(use("abacabzz"))
    assert "".join(made) == "abcbzz"


def test_a_failure_is_not_kept_and_a_leaver_cancels_nothing():
    async def check():
        memo, gate = Memo(1000, at_once=1), asyncio.Event()

        async def fail():
            raise OSError

        async def make():
            await gate.wait()
            return "made"

        with pytest.raises(OSError):
            await memo.get("a", fail)
        leaver, stayer = (asyncio.create_task(memo.get("a", make)) for _ in range(2))
        await asyncio.sleep(0)
        leaver.cancel()
        gate.set()
        assert await stayer == "made"

    asyncio.run(check())
