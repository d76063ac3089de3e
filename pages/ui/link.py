"""From a link to frozen settings, and back."""

from collections.abc import Mapping
from dataclasses import dataclass

from gptcore import pretrained
from gptcore.library import Library
from gptcore.published import fetching
from gptcore.published.catalogue import MODELS
from gptcore.store import Item
from gptcore.text import shortened
from gptcore.views import ModelSettings, View, Weights
from gptcore.views.controls import Menu, Number, Switch, Text, as_text
from gptcore.views.model_settings import SWITCHES, UNTRAINED
from gptcore.views.settings import Settings, setting
from pages.ui.page import Page

_PIN_ORDER = ("width", "layers", "heads", "context", "tied", "seed", "weights")
LOST = "stays with the browser that made it, unless it was deleted"


@dataclass(frozen=True)
class Display(Settings):
    present: bool = setting(Switch("Present", default=False, drawn=False))
    settings: bool = setting(
        lambda s: Switch("Settings", default=False, drawn=s.present, locked=not s.present)
    )
    deck: str = setting(Text("Deck", default="", drawn=False))
    slide: int = setting(
        lambda s: Number("Slide", range(1, 1000), default=1, drawn=False, locked=not s.deck)
    )
    ask: bool = setting(lambda s: Switch("Ask", default=False, drawn=False, locked=not s.deck))
    notes: bool = setting(
        lambda s: Switch("Notes", default=False, drawn=bool(s.deck), locked=not s.deck)
    )


@dataclass(frozen=True)
class Link:
    """Everything that a link says, fitted to what this viewer has."""

    model: ModelSettings
    pinned: ModelSettings | None
    display: Display
    view_name: str
    view: View
    corrections: list[str]  # on values that do not fit
    losses: list[str]  # on texts and weights that this viewer does not have
    implied: Weights | None  # the page's own choice, which leaves the sidebar's controls free
    awaited: str  # published weights that it asks for, and that are not at hand

    def query(self, page: Page) -> dict[str, str]:
        chosen = {} if self.view_name == next(iter(page.views)) else {"view": self.view_name}
        pin = {"pin": pin_of(self.pinned)} if self.pinned else {}
        if page.opens_on and not self.implied and not self.model.link():
            chosen["weights"] = UNTRAINED
        chosen |= {"weights": self.awaited} if self.awaited else {}
        return chosen | self.model.link() | pin | self.view.link() | self.display.link()


def read(page: Page, query: Mapping[str, str], library: Library) -> Link:
    model, corrections, losses = read_model(query, library)
    pinned = None
    if pin := query.get("pin"):
        first, *rest = pin.split("~")
        parts = {"corpus": model.corpus.link} | dict(
            zip(_PIN_ORDER, first.split("_"), strict=False)
        )
        pinned, problems, lost = read_model(
            parts | dict(r.partition(".")[::2] for r in rest), library
        )
        if first.count("_") != len(_PIN_ORDER) - 1:
            problems = [f"A pin lists {', '.join(_PIN_ORDER)}; “{shortened(pin)}” does not."]
        if parts.get("weights") in MODELS and not pinned.weights:
            problems = [f"{MODELS[parts['weights']].title} has not been downloaded."]
        losses += [f"What was pinned {LOST}."] * bool(lost)
        corrections += [f"The pin is left out. {p.split(' Using ')[0]}" for p in problems[:1]]
        pinned = None if lost or problems else pinned

    views = Menu("the view", dict.fromkeys(page.views, ""), default=next(iter(page.views)))
    view_name, more = views.fit(query.get("view", views.default))
    kind = page.views[view_name]
    is_chosen = not {"weights", *model.by_name()}.isdisjoint(query) or model.has_own_text
    implied = Weights.shipped(page.opens_on) if page.opens_on and not is_chosen else None
    subject = (
        ModelSettings(weights=implied) if implied else page.model_for(kind, model, query, library)
    )
    view, on_view = kind.from_link(query, model=subject, pinned=pinned)
    display, on_display = Display.from_link(query)
    corrections += more + on_view + on_display
    awaited = name if (name := query.get("weights", "")) in MODELS and not model.weights else ""
    return Link(model, pinned, display, view_name, view, corrections, losses, implied, awaited)


def read_model(
    query: Mapping[str, str], library: Library
) -> tuple[ModelSettings, list[str], list[str]]:
    """The model, notes on values that do not fit, and notes on what this viewer does not have."""
    notes, losses = [], []
    text, name = query.get("corpus", "shakespeare"), query.get("weights", UNTRAINED)
    if text == "own" and (texts := library.of_kind("text")):
        text = texts[0].id
        notes.append(
            f"This link asks for the viewer's own text, so it shows yours: {texts[0].name}."
        )
    if (corpus := library.corpus(text)).link != text:
        losses.append(f"A text {LOST}. This is Tiny Shakespeare.")

    weights = None
    if name.startswith(("run-", "file", "mine", "kept")):
        newest: dict[str, list[Item]] = {
            "mine": library.single_runs,
            "file": library.of_kind("file"),
        }
        item = next(iter(newest.get(name, ())), library.items.get(name))
        if item and library.has_weights(item):
            weights = library.weights(item)
        else:
            lacking = f"{item.name} has no weights to show" if item else f"A run or file {LOST}"
            losses.append(f"{lacking}. This model is untrained.")
    elif name in MODELS:
        weights = Weights.published(name) if fetching.at_hand(name) else None
    else:
        stages = Menu(
            "Weights",
            dict.fromkeys((UNTRAINED, *pretrained.STAGES, *MODELS), ""),
            default=UNTRAINED,
        )
        name, more = stages.fit(name)
        weights, notes = None if name == UNTRAINED else Weights.shipped(name), notes + more
    model, more = ModelSettings.from_link(query, corpus=corpus, weights=weights)
    return model, notes + more, losses


def pin_of(model: ModelSettings) -> str:
    """Seven values, then `~name.value` for the text and for each switch that is not as usual."""
    sizes = (as_text(getattr(model, name)) for name in _PIN_ORDER[:-1])
    first = "_".join((*sizes, model.weights.name if model.weights else UNTRAINED))
    named = {n: v for n, v in model.link().items() if n in SWITCHES} | {"corpus": model.corpus.link}
    return "~".join((first, *(f"{name}.{value}" for name, value in named.items())))
