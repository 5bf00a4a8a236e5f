"""Every fault in the settings, and what is left of them for the other checks to use."""

from contextlib import suppress
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from pydantic_settings import DotEnvSettingsSource, EnvSettingsSource

from quoth.checking.findings import Findings
from quoth.errors import QuothError
from quoth.home import CURRENT, Home
from quoth.settings import (
    SETTINGS_FILE,
    Settings,
    describe_fault,
    load_credentials,
    read_toml,
    sift_toml,
    unknown_variables,
)

_FIX = f"Fix it in {SETTINGS_FILE}, .env or the environment."
# With a default in place of one of these, a call might pass the cap that the owner meant.
_MONEY = frozenset(
    {"daily_budget_usd", "daily_answers", "price_in", "price_out", "redis_url", "state_dir"}
)


class _Given(Settings):
    """Reads no environment, so that a bad value there can be left out."""

    @classmethod
    def settings_customise_sources(cls, *unused: Any, **sources: Any) -> tuple[Any, ...]:
        return (sources["init_settings"],)


def check_settings(folder: Path, findings: Findings) -> tuple[Home, bool]:
    """The home, with defaults for any bad settings, and whether its cap can be relied on."""
    for name in unknown_variables():
        findings.note(
            "settings", f"{name} is not a setting, and is ignored.", "Check its spelling."
        )
    try:
        home = Home.open(folder)
    except (QuothError, OSError) as error:
        settings, is_cap_known = _salvage(folder, findings)
        if not findings.faults:
            findings.error("settings", str(error), _FIX)
        return Home(folder, settings), is_cap_known
    findings.ok("settings", f"The settings for {folder} are valid.")
    return home, True


def _salvage(folder: Path, findings: Findings) -> tuple[Settings, bool]:
    values: dict[str, Any] = {}
    is_cap_known = True
    with suppress(QuothError, OSError):
        values |= read_toml(folder / CURRENT / SETTINGS_FILE)
    try:
        written, faults = sift_toml(folder / SETTINGS_FILE)
        values |= written
    except (QuothError, OSError) as error:
        faults, is_cap_known = [str(error)], False
    try:
        load_credentials(folder)
    except (QuothError, OSError) as error:
        faults.append(str(error))
    for fault in faults:
        findings.error("settings", fault, _FIX)
        # The fault of a misspelt setting names the one that was meant.
        is_cap_known = is_cap_known and not any(name in fault.lower() for name in _MONEY)
    with suppress(OSError, ValueError):  # That has just been reported.
        values |= DotEnvSettingsSource(Settings, env_file=folder / ".env")()
    values |= EnvSettingsSource(Settings)()
    while True:
        try:
            return _Given(**values), is_cap_known
        except ValidationError as error:
            for detail in error.errors():
                findings.fault("settings", describe_fault(detail), _FIX)
                if detail["loc"]:
                    values.pop(str(detail["loc"][0]), None)
                    is_cap_known = is_cap_known and detail["loc"][0] not in _MONEY
                else:
                    # The one rule across settings is that Redis needs a secret.
                    values["secret"] = "only so that Redis can be checked"
