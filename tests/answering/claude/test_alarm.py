import asyncio

import pytest

from quoth.answering.claude.alarm import Alarm


@pytest.mark.parametrize("first_s", [0.001, 3600])
def test_only_the_latest_time_counts(first_s):
    async def waits():
        alarm, now = Alarm(), asyncio.get_running_loop().time
        ready = asyncio.Future()
        ready.set_result("first")
        assert await alarm.wait(ready, now() + first_s) == "first"
        assert await alarm.wait(asyncio.sleep(0.01, "second"), now() + 60) == "second"
        with pytest.raises(TimeoutError):
            await alarm.wait(asyncio.Future(), now() + 0.01)
        assert not asyncio.current_task().cancelling()

    asyncio.run(waits())


def test_a_cancellation_that_meets_the_timeout_goes_through():
    async def waits():
        asyncio.current_task().cancel()
        await Alarm().wait(asyncio.Future(), 0)

    with pytest.raises(asyncio.CancelledError):
        asyncio.run(waits())
