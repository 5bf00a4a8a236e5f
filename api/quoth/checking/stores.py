"""The state folder and Redis."""

import sqlite3
import tempfile
import time
from collections.abc import Callable
from contextlib import closing
from typing import Any

from quoth.answering.keyring import load_secrets
from quoth.checking.findings import Findings, overheard
from quoth.errors import QuothError
from quoth.home import Home
from quoth.limits.limiter import open_ledger
from quoth.log.questions import open_log
from quoth.storage import connect_redis


def check_state(home: Home, findings: Findings) -> None:
    folder, before = home.state_dir, findings.faults
    remedy = "Let the server's user write there, or set state_dir. Until then visitors get quotes."
    try:
        with tempfile.TemporaryFile(dir=folder, buffering=0) as file:
            file.write(b"quoth")
    except OSError as error:
        findings.fault("state", f"Cannot write in {folder}: {error.strerror}.", remedy)
        return
    trials: dict[str, Callable[[Home], object]] = {"secret": load_secrets}
    if not home.settings.redis_url:
        trials |= {"ledger": _try_ledger, "question log": _try_log}
    for name, trial in trials.items():
        with overheard() as warnings:
            try:
                trial(home)
            except QuothError as error:
                findings.error("state", str(error))
            except (OSError, sqlite3.Error) as error:
                findings.fault("state", f"Cannot use the {name} in {folder}: {error}.", remedy)
        for warning in warnings:
            findings.error("state", warning)
    if findings.faults == before:
        findings.ok("state", f"{folder} can be written, and what it holds can be read.")


def check_redis(home: Home, findings: Findings) -> None:
    if not home.settings.redis_url:
        return
    from redis import RedisError, ResponseError

    before = findings.faults
    try:
        with closing(connect_redis(home.settings.redis_url.get_secret_value())) as redis:
            redis.ping()
            try:
                # Hosted services often forbid CONFIG, and seldom INFO.
                _judge(redis.info(), findings, is_managed=_is_managed(redis))
            except ResponseError as error:
                findings.note(
                    "redis",
                    f"Redis does not tell its persistence or eviction: {error}.",
                    "See for yourself that appendonly is yes and maxmemory-policy is noeviction.",
                )
        with overheard() as warnings:
            _try_ledger(home)
        for warning in warnings:
            findings.error("redis", warning)
    except QuothError as error:
        findings.error("redis", str(error))
    except (RedisError, OSError) as error:
        findings.fault(
            "redis",
            f"Cannot use Redis: {str(error).rstrip('.')}.",
            "Check the server, and the address, user and password in redis_url.",
        )
    if findings.faults == before:
        findings.ok("redis", "Redis answers, and runs the ledger's scripts.")


def _is_managed(redis: Any) -> bool:
    """Whether its persistence is out of the owner's hands."""
    from redis import ResponseError

    try:
        return not redis.config_get("appendonly")
    except ResponseError:
        return True


def _judge(info: Any, findings: Findings, *, is_managed: bool) -> None:
    if not info.get("aof_enabled") and is_managed:
        findings.note(
            "redis",
            "This managed Redis has no append-only file. Running servers put the day's spending "
            "back after it restarts, so that is lost only if they all stop with it.",
            "Turn on the service's replication or backups.",
        )
    elif not info.get("aof_enabled"):
        findings.fault(
            "redis",
            "Redis has no append-only persistence, so a restart can lose the day's spending.",
            "Set appendonly yes.",
        )
    if (policy := info.get("maxmemory_policy", "noeviction")) != "noeviction":
        findings.fault(
            "redis",
            f"Redis has the eviction policy {policy}, so it may drop the day's spending.",
            "Set maxmemory-policy noeviction.",
        )
    if info.get("role") == "slave" or info.get("cluster_enabled"):
        findings.fault(
            "redis",
            "This Redis is a replica or a cluster, which cannot hold the ledger.",
            "Point redis_url at a single primary.",
        )


def _try_ledger(home: Home) -> None:
    with closing(open_ledger(home)) as ledger:
        ledger.sweep(time.time())


def _try_log(home: Home) -> None:
    if home.settings.question_log:
        with closing(open_log(home)) as log:
            log.get("")
