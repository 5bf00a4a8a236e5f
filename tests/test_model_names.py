from decimal import Decimal

import pytest

from quoth.limits.prices import find_prices
from quoth.model_names import claude_name
from quoth.settings import Settings


@pytest.mark.parametrize(
    ("model", "name"),
    [
        ("claude-haiku-5-5", "claude-haiku-5-5"),
        ("claude-unheard-of", "claude-unheard-of"),
        ("anthropic.claude-haiku-5-5", "claude-haiku-5-5"),
        ("eu.anthropic.claude-haiku-4-5-20251001-v1:0", "claude-haiku-4-5-20251001"),
        ("bedrock/us.anthropic.claude-opus-4-6-v1", "claude-opus-4-6"),
        ("anthropic/claude-sonnet-4.6", "claude-sonnet-4-6"),
        ("anthropic/claude-3.5-haiku:beta", "claude-3-5-haiku"),
        ("vertex_ai/claude-haiku-4-5@20251001", "claude-haiku-4-5-20251001"),
        ("Anthropic/Claude-Sonnet-5", "claude-sonnet-5"),
        ("anthropic/claude-4.5-haiku-20251001", "claude-haiku-4-5-20251001"),
        ("anthropic--claude-4-sonnet", "claude-sonnet-4"),
        ("anthropic.claude-mythos-preview", "claude-mythos-preview"),
        ("~anthropic/claude-haiku-latest", "claude-haiku-latest"),
        ("someone/claude-3.7-sonnet-reasoning-gemma3", ""),
        ("qwen3-claude-4.5-opus", ""),
        ("local", ""),
    ],
)
def test_claude_is_known_by_any_name_and_its_imitators_are_not(model, name):
    assert claude_name(model) == name


@pytest.mark.parametrize(
    ("model", "factor"),
    [
        ("anthropic.claude-haiku-5-5", "1.1"),
        ("us.anthropic.claude-haiku-5-5", "1.1"),
        ("global.anthropic.claude-haiku-5-5", "1"),
        ("anthropic/claude-haiku-5.5", "1"),
    ],
)
def test_only_a_regional_name_adds_to_the_list_price(model, factor):
    listed = find_prices(Settings(model="claude-haiku-5-5"))
    for plain, price in zip(listed, find_prices(Settings(model=model)), strict=True):
        for rate in ("input", "output", "cache_write", "cache_read"):
            assert getattr(price, rate) == getattr(plain, rate) * Decimal(factor)
