"""A toy English-to-French grammar with adjective order and gender agreement."""

import re
import zlib
from dataclasses import dataclass
from functools import cache
from itertools import product
from random import Random

MASCULINE, FEMININE = 0, 1
NOUNS = {
    "cat": ("chat", MASCULINE), "dog": ("chien", MASCULINE), "horse": ("cheval", MASCULINE),
    "rabbit": ("lapin", MASCULINE), "wolf": ("loup", MASCULINE), "fox": ("renard", MASCULINE),
    "cow": ("vache", FEMININE), "mouse": ("souris", FEMININE), "goat": ("chèvre", FEMININE),
    "hen": ("poule", FEMININE), "frog": ("grenouille", FEMININE), "turtle": ("tortue", FEMININE),
}  # fmt: skip
# The other words have a masculine and a feminine form.
ARTICLES = {"the": ("le", "la"), "a": ("un", "une")}
QUALITIES = {  # before the noun in both languages
    "small": ("petit", "petite"), "big": ("grand", "grande"),
    "pretty": ("joli", "jolie"), "young": ("jeune", "jeune"),
}  # fmt: skip
COLOURS = {  # after the noun in French
    "black": ("noir", "noire"), "white": ("blanc", "blanche"), "grey": ("gris", "grise"),
    "green": ("vert", "verte"), "brown": ("brun", "brune"), "red": ("rouge", "rouge"),
}  # fmt: skip
INTRANSITIVE = {
    "sat": ("s'est assis", "s'est assise"), "fell": ("est tombé", "est tombée"),
    "slept": ("dormait", "dormait"), "ran": ("courait", "courait"),
}  # fmt: skip
TRANSITIVE = {
    "watched": ("regardait", "regardait"), "followed": ("suivait", "suivait"),
    "loved": ("aimait", "aimait"), "chased": ("poursuivait", "poursuivait"),
}  # fmt: skip
_AGREEING = ARTICLES | QUALITIES | COLOURS | INTRANSITIVE | TRANSITIVE
_AUXILIARIES = ("s'est", "est")

ENGLISH = (*ARTICLES, *QUALITIES, *COLOURS, *NOUNS, *INTRANSITIVE, *TRANSITIVE)
FRENCH = tuple(
    dict.fromkeys(
        [noun for noun, _ in NOUNS.values()]
        + [word for forms in _AGREEING.values() for form in forms for word in form.split()]
    )
)
MAX_WORDS = 9


@dataclass(frozen=True)
class Pair:
    english: tuple[str, ...]
    french: tuple[str, ...]
    origins: tuple[int, ...]  # for each French word, the place of its English word

    @property
    def held_out(self) -> bool:
        """A tenth of all sentences is never used for training."""
        return zlib.crc32(" ".join(self.english).encode()) % 10 == 0

    def is_content(self, place: int) -> bool:
        """Nouns, adjectives and main verbs."""
        article = self.english[self.origins[place]] in ARTICLES
        return not article and self.french[place] not in _AUXILIARIES


def words_of(sentence: str) -> tuple[str, ...]:
    words = tuple(word for word in re.split(r"[\s.,!?]+", sentence.lower()) if word)
    if not words:
        raise ValueError("The sentence is empty. Try “the black cat sat”.")
    if unknown := [word for word in dict.fromkeys(words) if word not in ENGLISH]:
        named = ", ".join(f"“{word}”" for word in unknown[:5])
        raise ValueError(f"The toy grammar does not know {named}. It knows: {', '.join(ENGLISH)}.")
    if len(words) > MAX_WORDS:
        raise ValueError(f"The sentence has {len(words)} words; the limit is {MAX_WORDS}.")
    return words


@cache
def _phrases() -> dict[tuple[str, ...], None]:
    choices = product(ARTICLES, ("", *QUALITIES), ("", *COLOURS), NOUNS)
    return dict.fromkeys(tuple(filter(None, words)) for words in choices)


def translate_by_rule(words: tuple[str, ...]) -> Pair | None:
    """The correct French, or None for a sentence outside the grammar."""
    verb = next(
        (i for i, w in enumerate(words) if w in INTRANSITIVE or w in TRANSITIVE), len(words)
    )
    subject, rest = words[:verb], words[verb + 1 :]
    needs_object = verb < len(words) and words[verb] in TRANSITIVE
    if subject not in _phrases() or (rest not in _phrases() if needs_object else rest):
        return None

    french: list[tuple[str, int]] = []
    for places in (range(min(verb + 1, len(words))), range(verb + 1, len(words))):
        gender = next((NOUNS[words[i]][1] for i in places if words[i] in NOUNS), MASCULINE)
        for place in sorted(places, key=lambda i: (i == verb, words[i] in COLOURS)):
            word = words[place]
            form = NOUNS[word][0] if word in NOUNS else _AGREEING[word][gender]
            french += [(part, place) for part in form.split()]
    return Pair(words, tuple(word for word, _ in french), tuple(place for _, place in french))


def sample(count: int, rng: Random, held_out: bool = False) -> list[Pair]:
    def phrase() -> list[str]:
        adjectives = [rng.choice(list(kind)) for kind in (QUALITIES, COLOURS) if rng.random() < 0.5]
        return [rng.choice(list(ARTICLES)), *adjectives, rng.choice(list(NOUNS))]

    pairs: list[Pair] = []
    while len(pairs) < count:
        verb = rng.choice(["", *INTRANSITIVE, *TRANSITIVE])
        words = [*phrase(), *verb.split(), *(phrase() if verb in TRANSITIVE else [])]
        pair = translate_by_rule(tuple(words))
        if pair and pair.held_out == held_out:
            pairs.append(pair)
    return pairs
