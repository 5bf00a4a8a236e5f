"""Messages that ask nothing: a greeting, or thanks. They need no search and no model."""

from typing import Literal

import regex

_HELLO = r"""hi|hiya|hello|hey|howdy|yo|greetings|good\s(?:morning|afternoon|evening|day)
    |how\sare\syou(?:\sdoing)?|hallo|moin|servus|guten\s(?:morgen|tag|abend)
    |hola|buen[oa]s(?:\s(?:días|tardes|noches))?|bonjour|bonsoir|salut|olá|oi|bom\sdia
    |boa\s(?:tarde|noite)|привет|здравствуй(?:те)?|добрый\s(?:день|вечер)|доброе\sутро
    |こんにちは|こんばんは|おはよう(?:ございます)?|[你您]好|嗨|مرحبا|أهلا|السلام\sعليكم"""
_THANKS = r"""thanks|thank\s?(?:you|u)|thx|ty|cheers|(?:good)?bye|see\syou|great|perfect|awesome
    |cool|got\sit|(?:much\s)?appreciated|(?:that|this|it)\s(?:help(?:s|ed)|work(?:s|ed))
    |danke(?:\s?schön|\ssehr)?|vielen\sdank|tschüss|gracias|adiós|merci|au\srevoir|obrigad[oa]
    |tchau|спасибо|благодарю|пока|ありがとう(?:ございま(?:す|した))?|谢谢[你您]?|多谢|再见|شكرا"""
_BESIDE = r"""ok(?:ay)?|oh|ah|there|all|everyone|again|many|so\smuch|very\smuch|a\slot|a\sbunch
    |for\s(?:the|your|that)(?:\s(?:help|answer|info|information))?|that(?:['’]s|\sis|\swas)
    |(?:very\s)?helpful|fine|muchas|beaucoup|muito|большое|どうも|非常|جزيلا"""
_PHRASE = regex.compile(
    rf"(?ix)\W*(?:(?:(?P<hello>{_HELLO})|(?P<welcome>{_THANKS})|{_BESIDE})(?!\p{{Latin}})\W*)+"
)
_LONGEST = 80


def greeting_in(text: str) -> Literal["hello", "welcome"] | None:
    """The label of the reply, if the message is nothing but a greeting or thanks."""
    found = len(text) <= _LONGEST and _PHRASE.fullmatch(regex.sub(r"[\u064b-\u0652]", "", text))
    if not found:
        return None
    if found["welcome"]:
        return "welcome"
    return "hello" if found["hello"] else None
