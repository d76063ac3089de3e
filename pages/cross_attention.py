"""Cross-attention: a real translator, the bare mechanism, and the three model families."""

import re

from gptcore import grammar, views
from pages.ui.page import Additions, Asked, Page
from pages.ui.widgets import menu

NO_WORD = "–"
_VERBS = [NO_WORD, *grammar.INTRANSITIVE, *grammar.TRANSITIVE]
_PHRASE = {
    "article": list(grammar.ARTICLES),
    "quality": [NO_WORD, *grammar.QUALITIES],
    "colour": [NO_WORD, *grammar.COLOURS],
    "noun": list(grammar.NOUNS),
}


def _sentence(words: dict[str, str]) -> str:
    needs_object = words["Verb"] in grammar.TRANSITIVE
    used = (word for part, word in words.items() if needs_object or not part.startswith("Object"))
    return " ".join(word for word in used if word != NO_WORD)


def _sentence_builder(asked: Asked) -> Additions:
    """Menus that rewrite the sentence, one part of speech each."""
    if not isinstance(view := asked.view, views.SubLayers):
        return Additions()
    typed = re.findall(r"\w+", view.sentence.lower())
    verb = next((place for place, word in enumerate(typed) if word in _VERBS), len(typed))
    parts = {f"Subject {kind}": (among, typed[:verb]) for kind, among in _PHRASE.items()}
    parts["Verb"] = (_VERBS, typed)
    parts |= {f"Object {kind}": (among, typed[verb + 1 :]) for kind, among in _PHRASE.items()}
    words = {
        part: next((word for word in among if word in present), among[0])
        for part, (among, present) in parts.items()
    }
    menus = [
        menu(
            part,
            [(word, {"sentence": _sentence(words | {part: word})}) for word in among],
            among.index(words[part]),
            disabled=part.startswith("Object") and words["Verb"] not in grammar.TRANSITIVE,
        )
        for part, (among, _) in parts.items()
    ]
    return Additions(
        widgets=[{"kind": "popover", "name": "build", "label": "Build", "inside": menus}]
    )


PAGE = Page(
    {
        "translate": views.Translate,
        "t5": views.RealTranslator,
        "layers": views.SubLayers,
        "random": views.RandomVectors,
        "families": views.Families,
    },
    _sentence_builder,
)
