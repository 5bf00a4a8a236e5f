"""The state folder and Redis."""

import sqlite3
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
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
    with _trying(findings, "state", f"the secret in {folder}", remedy):
        load_secrets(home)
    if not home.settings.redis_url:
        with _trying(findings, "state", f"the ledger in {folder}", remedy):
            _try_ledger(home)
        with _trying(findings, "state", f"the question log in {folder}", remedy):
            _try_log(home)
    if findings.faults == before:
        findings.ok("state", f"{folder} can be written, and what it holds can be read.")


def check_redis(home: Home, findings: Findings) -> None:
    if not home.settings.redis_url:
        return
    from redis import RedisError, ResponseError

    before, url = findings.faults, home.settings.redis_url.get_secret_value()
    remedy = "Check the server, and the address, user and password in redis_url."
    with (
        _trying(findings, "redis", "Redis", remedy, RedisError),
        closing(connect_redis(url)) as redis,
    ):
        redis.ping()
        # A service that keeps persistence in its own hands forbids CONFIG, and seldom INFO.
        is_managed = True
        with suppress(ResponseError):
            is_managed = not redis.config_get("appendonly")
        try:
            _judge(redis.info(), findings, is_managed=is_managed)
        except ResponseError as error:
            findings.note(
                "redis",
                f"Redis does not tell its persistence or eviction: {error}.",
                "See for yourself that appendonly is yes and maxmemory-policy is noeviction.",
            )
        _try_ledger(home)
    if findings.faults == before:
        findings.ok("redis", "Redis answers, and runs the ledger's scripts.")


@contextmanager
def _trying(
    findings: Findings, check: str, what: str, remedy: str, failure: type[Exception] = sqlite3.Error
) -> Iterator[None]:
    """Whatever the block raises or warns of is a fault."""
    with overheard() as warnings:
        try:
            yield
        except QuothError as error:
            findings.error(check, str(error))
        except (OSError, failure) as error:
            findings.fault(check, f"Cannot use {what}: {str(error).rstrip('.')}.", remedy)
    for warning in warnings:
        findings.error(check, warning)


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
