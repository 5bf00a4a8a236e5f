import pytest

from quoth.errors import QuothError
from quoth.settings import load_credentials, load_settings, unknown_variables
from tests.support.sites import write


def test_the_environment_beats_dotenv_which_beats_toml(tmp_path, monkeypatch):
    toml = "max_tokens = 1\nvisitor_burst = 1\ndaily_answers = 1"
    write(tmp_path, {"quoth.toml": toml, ".env": "QUOTH_MAX_TOKENS=2\nQUOTH_VISITOR_BURST=2\nX=1"})
    monkeypatch.setenv("QUOTH_MAX_TOKENS", "3")
    settings = load_settings(tmp_path)
    assert (settings.max_tokens, settings.visitor_burst, settings.daily_answers) == (3, 2, 1)


def test_files_as_windows_saves_them(tmp_path):
    toml = '\ufeff\r\nDaily_Budget_USD = 0.5\r\n\r\neffort = "HIGH"\r\nask_path = "/help/"\r\n'
    write(tmp_path, {"quoth.toml": toml, ".env": "\ufeffANTHROPIC_API_KEY = abc \r\n"})
    settings = load_settings(tmp_path)
    assert (settings.daily_budget_usd, settings.effort, settings.ask_path) == (0.5, "high", "help")
    assert load_credentials(tmp_path).api_key.get_secret_value() == "abc"


@pytest.mark.parametrize(
    "written",
    [
        "https://A.example:443/docs/, http://b.example:81",
        '["https://a.example", "http://b.example:81"]',
    ],
)
def test_origins_are_spelt_as_browsers_do(tmp_path, monkeypatch, written):
    monkeypatch.setenv("QUOTH_ALLOWED_ORIGINS", written)
    assert load_settings(tmp_path).origins == ["https://a.example", "http://b.example:81"]


@pytest.mark.parametrize(
    ("toml", "named"),
    [
        ("daily_budget = 1", "Did you mean daily_budget_usd"),
        ("daily_budget_usd = -1", "daily_budget_usd"),
        ("daily_budget_usd = nan", "daily_budget_usd"),
        ('daily_budget_usd = "2,50"', "daily_budget_usd"),
        ('state_dir = "~no-such-user/x"', "state_dir"),
        ("visitor_burst = 0", "visitor_burst"),
        ('api_url = "http://example.org:port"', "api_url"),
        ('site_url = "http://[x/y"', "site_url"),
        ("visitor_per_minute = 0", "visitor_per_minute"),
        ('redis_url = "redis://127.0.0.1"', "needs secret"),
        ('trusted_proxies = ["*"]', "trusted_proxies"),
        ('trusted_proxies = ["0.0.0.0/0"]', "choose their own"),
        ('allowed_origins = ["*"]', "allowed_origins"),
        ('contact_url = "javascript:alert(1)"', "contact_url"),
        ('ask_path = "../x"', "ask_path"),
        ('anthropic_api_key = "k"', "belongs in .env"),
        ("model = “x”", "straight quotes"),
        ("max_tokens = 1".encode("utf-16"), "not UTF-8"),
    ],
)
def test_a_bad_setting_is_named(tmp_path, toml, named):
    with pytest.raises(QuothError, match=named):
        load_settings(write(tmp_path, {"quoth.toml": toml}))


def test_a_key_that_cannot_be_sent_is_named_but_not_echoed(tmp_path):
    with pytest.raises(QuothError, match="ANTHROPIC_API_KEY: has a line break") as caught:
        load_credentials(write(tmp_path, {".env": 'ANTHROPIC_API_KEY="abc\nxyz"'}))
    assert "xyz" not in str(caught.value)


def test_a_misspelt_variable_is_noticed(monkeypatch):
    monkeypatch.setenv("QUOTH_DAILY_BUDGET", "1")
    monkeypatch.setenv("quoth_max_tokens", "5")
    assert unknown_variables() == ["QUOTH_DAILY_BUDGET"]


@pytest.mark.parametrize(
    ("line", "named"),
    [
        ("QUOTH_DAILY_BUDGET_USD: 0.50", "line 3: QUOTH_DAILY_BUDGET_USD cannot be read"),
        ("QUOTH_DAILY_BUDGET_USD:0.50", "QUOTH_DAILY_BUDGET_USD cannot be read"),
        ("QUOTH_DAILY_BUDGET_USD 0.50", "QUOTH_DAILY_BUDGET_USD cannot be read"),
        ("QUOTH_DAILY_BUDGET_USD", "QUOTH_DAILY_BUDGET_USD cannot be read"),
        ('QUOTH_DAILY_BUDGET_USD="0.50', "QUOTH_DAILY_BUDGET_USD cannot be read"),
        ("set QUOTH_DAILY_BUDGET_USD=0.50", "QUOTH_DAILY_BUDGET_USD cannot be read"),
        ("$env:QUOTH_DAILY_BUDGET_USD=0.50", "QUOTH_DAILY_BUDGET_USD cannot be read"),
        ('A="x\nQUOTH_DAILY_ANSWERS=5\nB=y"', "line 4: QUOTH_DAILY_ANSWERS cannot be read"),
        ("QUOTH_DAILY_BUDGET_USD=${NO_SUCH_CAP}", "variable that is not set"),
        ("QUOTH_DAILY_BUDGET=0.50", "Change it to QUOTH_DAILY_BUDGET_USD"),
        ("DAILY_BUDGET_USD=0.50", "Change it to QUOTH_DAILY_BUDGET_USD"),
        ("ANTHROPIC_API_KEY: hunter2", "ANTHROPIC_API_KEY cannot be read"),
    ],
)
def test_a_dotenv_line_that_would_be_ignored_is_named(tmp_path, line, named):
    with pytest.raises(QuothError, match=named) as caught:
        load_settings(write(tmp_path, {".env": f"OTHER=1\r\n\r\n{line}\r\n"}))
    assert "hunter2" not in str(caught.value)


def test_other_lines_of_dotenv_are_left_alone(tmp_path):
    lines = "# QUOTH_X: 1\nnot: ours\nMY_QUOTH_URL=QUOTH_Y\nQUOTH_MODEL=\nANTHROPIC_LOG=x\n"
    lines += "ADS_DAILY_BUDGET_USD=5\nANTHROPIC_API_KEY\n"
    write(tmp_path, {".env": lines + "export quoth_max_tokens = '5' # QUOTH_Z"})
    assert load_settings(tmp_path).max_tokens == 5


def test_a_bad_secret_setting_is_not_echoed(tmp_path):
    with pytest.raises(QuothError) as caught:
        load_settings(write(tmp_path, {"quoth.toml": 'redis_url = "tcp://:hunter2@host"'}))
    assert "hunter2" not in str(caught.value)
