"""Questions to begin with, and recognising them when they come back."""

from quoth.indexing.search import Index
from quoth.indexing.store import Page
from quoth.labels import LANGUAGES, labels_for, primary
from quoth.pages.model import Kind

_MOST_STARTERS = 4
_LONGEST_TOPIC = 70


def starters_for(index: Index, page: Page | None, owners: tuple[str, ...], lang: str) -> list[str]:
    """The page's own, or else the site's, or else some drawn from headings.

    `lang` is the page's own tag. The site's starters are taken to be in the site's language.
    """
    if primary(lang) != primary(index.site.lang):
        owners = ()
    if chosen := (page and page.starters) or owners:
        return list(chosen[:_MOST_STARTERS])
    labels = labels_for(lang)
    if page:
        passages = index.passages(page.first, min(page.end, page.first + 40))
        topics = [
            p.headings[-1] for p in passages if p.headings and p.sentences[0].kind == Kind.HEADING
        ]
    else:
        pages = filter(index.editions.choose({}, lang).allows, index.pages)
        topics = [best.title for best in sorted(pages, key=lambda each: -each.prior)[:10]]
    questions = [
        topic if topic.endswith(("?", "？", "؟")) else labels["about"].format(topic=topic)
        for topic in dict.fromkeys(topics)
        if len(topic) <= _LONGEST_TOPIC and any(map(str.isalpha, topic))
    ]
    if page:
        questions.insert(0, labels["summarise"])
    return questions[:_MOST_STARTERS]


def starter_topic(question: str) -> str | None:
    """What a drawn starter is about: "" for the whole page, and None if it is no starter."""
    for labels in map(labels_for, LANGUAGES):
        before, _, after = labels["about"].partition("{topic}")
        if question == labels["summarise"]:
            return ""
        if question.startswith(before) and question.endswith(after):
            return question[len(before) : -len(after)]
    return None
