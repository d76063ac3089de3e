"""From a link to frozen settings, and back."""

from collections.abc import Mapping
from dataclasses import dataclass

from gptcore import Corpus
from gptcore.text import shortened
from gptcore.views import ModelSettings, View
from gptcore.views.controls import Menu, Switch, as_text
from gptcore.views.model_settings import UNTRAINED
from gptcore.views.settings import Settings, setting
from pages.ui.page import Page
from pages.ui.workspace import PRIVATE_WEIGHTS, Workspace

_PIN_ORDER = ("width", "layers", "heads", "context", "tied", "seed", "weights")
# These follow the viewer from page to page; every other setting belongs to one page.
SHARED = (*_PIN_ORDER, "corpus", "pin", "present", "settings", "text", "window")


@dataclass(frozen=True)
class Display(Settings):
    present: bool = setting(Switch("Present", default=False, drawn=False))
    settings: bool = setting(
        lambda s: Switch("Settings", default=False, drawn=s.present, locked=not s.present)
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

    def query(self, page: Page) -> dict[str, str]:
        chosen = {} if self.view_name == next(iter(page.views)) else {"view": self.view_name}
        pin = {"pin": pin_of(self.pinned)} if self.pinned else {}
        return chosen | self.model.link() | pin | self.view.link() | self.display.link()


def read(page: Page, query: Mapping[str, str], workspace: Workspace) -> Link:
    losses, corpus = [], read_corpus(query, workspace)
    if query.get("corpus", "shakespeare") != "shakespeare" and corpus is not workspace.text:
        losses.append("A text stays with the viewer who loaded it, so this is Tiny Shakespeare.")

    model, corrections = read_model(query, corpus, workspace)
    if query.get("weights") in PRIVATE_WEIGHTS and not model.weights:
        losses.append("A run or file stays with the viewer who made it, so this is untrained.")
    pinned = None
    if pin := query.get("pin"):
        parts = dict(zip(_PIN_ORDER, pin.split("_"), strict=False))
        pinned, problems = read_model(parts, corpus, workspace)
        if pin.count("_") != len(_PIN_ORDER) - 1:
            problems = [f"A pin lists {', '.join(_PIN_ORDER)}; “{shortened(pin)}” does not."]
        if parts.get("weights") in PRIVATE_WEIGHTS and not pinned.weights:
            losses.append("A pinned run or file stays with the viewer who pinned it.")
            pinned = None
        elif problems:
            corrections.append(f"The pin is left out. {problems[0].split(' Using ')[0]}")
            pinned = None

    views = Menu("the view", dict.fromkeys(page.views, ""), default=next(iter(page.views)))
    view_name, more = views.fit(query.get("view", views.default))
    kind = page.views[view_name]
    subject = page.model_for(kind, model, workspace) if page.model_for else model
    view, on_view = kind.from_link(query, model=subject, pinned=pinned)
    display, on_display = Display.from_link(query)
    corrections += more + on_view + on_display
    return Link(model, pinned, display, view_name, view, corrections, losses)


def read_corpus(query: Mapping[str, str], workspace: Workspace) -> Corpus:
    own = workspace.text if query.get("corpus") == "own" else None
    return own or Corpus.tiny_shakespeare()


def read_model(
    query: Mapping[str, str], corpus: Corpus, workspace: Workspace
) -> tuple[ModelSettings, list[str]]:
    offered = workspace.weights()
    names = Menu("Weights", dict.fromkeys((UNTRAINED, *offered), ""), default=UNTRAINED)
    asked = query.get("weights", UNTRAINED)
    name, notes = (asked, []) if asked in PRIVATE_WEIGHTS else names.fit(asked)
    model, more = ModelSettings.from_link(query, corpus=corpus, weights=offered.get(name))
    return model, notes + more


def pin_of(model: ModelSettings) -> str:
    sizes = (as_text(getattr(model, name)) for name in _PIN_ORDER[:-1])
    return "_".join((*sizes, model.weights.name if model.weights else UNTRAINED))
