"""Which words of a language say nothing of the topic, and which language a text is in."""

import re
from collections import Counter
from functools import cache, lru_cache
from itertools import chain

import regex
import tantivy

from quoth.labels import primary

# Languages in Latin script that Snowball can stem. Other scripts are stemmed by script.
LATIN = {
    "en": "english", "de": "german", "es": "spanish", "fr": "french", "pt": "portuguese",
    "it": "italian", "nl": "dutch", "sv": "swedish", "da": "danish", "no": "norwegian",
    "nb": "norwegian", "fi": "finnish", "hu": "hungarian", "ro": "romanian", "tr": "turkish",
    "pl": "polish", "cs": "czech", "ca": "catalan", "id": "indonesian", "lt": "lithuanian",
    "et": "estonian", "eu": "basque", "ga": "irish", "eo": "esperanto",
}  # fmt: skip
# The languages for which tantivy has a list of stop words.
_LISTED = (
    "english", "german", "spanish", "french", "portuguese", "italian", "dutch", "swedish",
    "danish", "norwegian", "finnish", "hungarian", "russian",
)  # fmt: skip
# Those that write a compound as one word.
COMPOUNDING = ("german", "dutch", "swedish", "danish", "norwegian", "finnish", "estonian")
_TELLING_SCRIPTS = {
    "ja": r"\p{Hiragana}", "ko": r"\p{Hangul}", "zh": r"\p{Han}", "ru": r"\p{Cyrillic}",
    "ar": r"\p{Arabic}",
}  # fmt: skip
_ASCII = re.compile(r"[\0-\x7f]+")
_LONGEST_STOP_WORD = 9
# What those lists lack: the words that turn a topic into a question.
_ASKING = {
    "english": """
        i me my we our us you your he she his her its them those am were been being do does did
        doing have has had can could should would may might must shall what which who whom whose
        when where why how from about so than too very just also any some please tell want need
        way possible i'm i've it's what's how's don't doesn't can't isn't there's""",
    "german": "wer wen wem wessen wann warum wieso weshalb woher wohin wofür womit viele wurde "
    "wurden gibt bitte",
    "spanish": "cómo cuál cuáles cuándo dónde quién quiénes cuánto cuánta cuántos cuántas puedo "
    "puede",
    "french": "comment quel quelle quels quelles quoi quand où pourquoi combien puis peut peux",
    "portuguese": "quais onde porque quanto quanta quantos quantas posso pode é",
    "italian": "cosa quando quali posso può",
    "dutch": "waar wanneer waarom welke welk hoeveel",
    "russian": "какой какая какое какие каких каком какую каков какова сколько почему это могу",
    "arabic": "ما ماذا من متى أين كيف لماذا هل كم أي في على إلى عن هو هي التي الذي كان كانت أن مع",
}


# English words that a question is often put in, whatever it is about. Quotes need not cover them.
LIGHT_WORDS = frozenset(
    """use used using uses get gets got make makes put see know find give happen happens work works
    mean means much many people someone thing things something good best really actually exactly
    able try trying like help go goes come comes need needs want long time tell explain please more
    allowed available possible option options offer way show provide example examples detail details
    thank thanks hi sorry ok okay""".split()  # noqa: SIM905
)


def tag_key(tag: str) -> str:
    """The same for `pt-BR` and `pt_br`."""
    return tag.strip().lower().replace("_", "-")


def is_stop_word(word: str, language: str) -> bool:
    """`word` is in lower case, with its accents."""
    if len(word) > _LONGEST_STOP_WORD:
        return False
    if language in _ASKING and word in _asking(language):
        return True
    return language in _LISTED and not _stop_filter(language).analyze(word)


def latin_language(text: str, declared: str) -> str:
    """The stemmer for a text's Latin words. The text outvotes what the page declares."""
    words = {
        word for word in text.lower().split(maxsplit=200)[:200] if len(word) <= 4 and word.isalpha()
    }
    votes = Counter(chain.from_iterable(map(_stops_in, words)))
    expected = LATIN.get(primary(declared), "english")
    likeliest = max(_LISTED, key=votes.__getitem__)
    # A declared language with no list gets no votes, so only a very clear result overrules it.
    needed = votes[expected] * 1.5 + 3 if expected in _LISTED else 15
    return likeliest if votes[likeliest] >= needed else expected


def guess_language(text: str) -> str:
    """A language tag for a page that declares none."""
    foreign = _ASCII.sub("", text)
    for tag, script in _TELLING_SCRIPTS.items():
        if len(regex.findall(script, foreign)) > len(text) / 10:
            return tag
    name = latin_language(text, "")
    return next(tag for tag in LATIN if LATIN[tag] == name)


@lru_cache(maxsize=20_000)
def _stops_in(word: str) -> list[str]:
    return [name for name in _LISTED if name != "russian" and is_stop_word(word, name)]


@cache
def _stop_filter(language: str) -> tantivy.TextAnalyzer:
    builder = tantivy.TextAnalyzerBuilder(tantivy.Tokenizer.raw())
    return builder.filter(tantivy.Filter.stopword(language)).build()


@cache
def _asking(language: str) -> frozenset[str]:
    return frozenset(_ASKING[language].split())
