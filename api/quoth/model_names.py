"""Claude's models, as clouds and gateways name them."""

import re

# It must be the whole name, since local models are also named after the Claude that they imitate.
_ELSEWHERE = re.compile(
    r"""(?x) (?:.*[./] | anthropic\W+)?
    (claude (?:-[a-z]+)? (?:[-.]\d\d?)+ (?:-[a-z]+)?? (?:[-@]\d{8})?)
    (?:-v\d+)? (?:-latest|@default)? (?::\w+)?"""
)
_ANTHROPICS = re.compile(r"(?:(?:.*\W)?anthropic\W+)?(claude-.*)")
# Claude 3 has its version before its family, and some gateways go on naming later ones so.
_VERSION_FIRST = re.compile(r"claude-([4-9](?:-\d)?)-([a-z]+)")
_BEDROCK = re.compile(r"(?:^|[./])anthropic\.claude-")


def claude_name(model: str) -> str:
    """Anthropic's own name for a model, or "" if it is not Claude."""
    if match := _ELSEWHERE.fullmatch(model.lower()):
        return _VERSION_FIRST.sub(r"claude-\2-\1", re.sub(r"[.@]", "-", match[1]))
    match = _ANTHROPICS.fullmatch(model)
    return match[1] if match else ""


def is_regional(model: str) -> bool:
    """Whether Bedrock may add its surcharge. Only its global profiles are free of that."""
    return bool(_BEDROCK.search(model.lower())) and "global.anthropic." not in model.lower()
