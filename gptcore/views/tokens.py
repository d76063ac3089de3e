"""How a text becomes tokens."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Any, ClassVar

from gptcore import figures
from gptcore.corpus import LEARNED_FROM, Corpus
from gptcore.figures import Chart
from gptcore.published import fetching
from gptcore.published.catalogue import OFFERS
from gptcore.text import shortened
from gptcore.tokens import PublishedTokens, Tokens, Vocabulary
from gptcore.tokens.merging import Pair
from gptcore.training import Plan, Recipe
from gptcore.views.cache import remembered
from gptcore.views.controls import Slider, Text
from gptcore.views.settings import setting
from gptcore.views.tasks import Task, Train
from gptcore.views.view import Reads, View

MOST_MERGES = 1000
_TOKENIZERS = {"GPT-2": ("gpt2", "distilgpt2"), "SmolLM2": ("smollm2",), "T5": ("t5",)}
_read = cache(PublishedTokens)


class Merging(View):
    merges: int
    reads: ClassVar[Reads] = "text"
    is_slow = True

    @property
    def plain(self) -> Corpus:
        corpus = self.model.corpus
        return remembered(("in characters", corpus), corpus.in_characters, 3 * corpus.ids.nbytes)

    @property
    def learned(self) -> list[tuple[Pair, int]]:
        plain = self.plain
        every = remembered(("merges", plain.fingerprint), lambda: plain.learn_merges(MOST_MERGES))
        return every[: self.merges]

    @property
    def vocabulary(self) -> Vocabulary:
        return Vocabulary(self.plain.own_vocabulary.characters, tuple(p for p, _ in self.learned))

    @property
    def in_pieces(self) -> Corpus:
        plain = self.plain
        key = ("in pieces", plain, self.merges)
        return remembered(key, lambda: plain.in_pieces(self.merges), plain.ids.nbytes)

    @property
    def caption(self) -> str:
        return f"{len(self.learned):,} merges learned from {shortened(self.plain.name, 40)}"

    @property
    def notes(self) -> Sequence[str]:
        done = len(self.learned)
        return [f"After {done:,} merges, no pair stands twice in this text."] * (done < self.merges)


def _sample(view: Merging) -> Text:
    return Text("Text", view.plain.decode(view.plain.ids[:44]), default="")


@dataclass(frozen=True)
class TokenCuts(Merging):
    text: str = setting(_sample)
    merges: int = setting(Slider("Merges", range(MOST_MERGES + 1), default=500))
    title = "Side by side"

    @property
    def typed(self) -> str:
        return self.text or _sample(self).hint

    @cached_property
    def published(self) -> dict[str, Tokens]:
        folders = {
            name: [*filter(None, map(fetching.at_hand, of))] for name, of in _TOKENIZERS.items()
        }
        return {name: _read(at[0] / fetching.TOKENIZER) for name, at in folders.items() if at}

    def figure(self, *runs: Any) -> Chart:
        own = {"Characters": self.plain.vocabulary, "Learned here": self.vocabulary}
        return figures.token_cuts(self.typed, own | self.published)

    @property
    def notes(self) -> Sequence[str]:
        absent = [
            OFFERS[of[0]].title for name, of in _TOKENIZERS.items() if name not in self.published
        ]
        note = f"More tokenizers appear here once their models are downloaded: {', '.join(absent)}."
        return [*super().notes, *[note] * bool(absent)]


@dataclass(frozen=True)
class Merges(Merging):
    text: str = setting(_sample)
    merges: int = setting(Slider("Merges", range(MOST_MERGES + 1), default=11))
    title = "Merges"

    def figure(self, *runs: Any) -> Chart:
        read = min(LEARNED_FROM, len(self.plain.split("train")))
        counts = [count for _, count in self.learned]
        text = self.text or self.plain.decode(self.plain.ids[:220])
        return figures.merge_steps(text, self.vocabulary, counts, read)


@dataclass(frozen=True)
class CharactersOrPieces(Merging):
    merges: int = setting(Slider("Merges", range(MOST_MERGES + 1), default=500))
    title, reads, needs = "Characters or pieces?", "architecture", 2

    def tasks(self) -> Sequence[Task]:
        config, seed = self.model.config, self.model.seed
        return [
            Train.of(Plan(replace(config, vocab_size=text.vocab_size), Recipe(), seed), text)
            for text in (self.plain, self.in_pieces)
        ]

    def figure(self, *runs: Any) -> Chart:
        return figures.bits_compared(list(zip((self.plain, self.in_pieces), runs, strict=True)))

    @property
    def caption(self) -> str:
        sizes = self.model.caption.removeprefix("Untrained · ")
        return f"{sizes} · {len(self.learned):,} merges, {Recipe.steps} steps of the default recipe"
