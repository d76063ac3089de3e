"""The settings on every page."""

from dataclasses import replace

from gptcore.config import PRESETS
from gptcore.views import ModelSettings
from gptcore.views.model_settings import UNTRAINED, settings_of
from pages.ui.link import Link, pin_of
from pages.ui.widgets import Changes, Widget, button, for_settings, menu
from pages.ui.workspace import KEPT, PRIVATE_WEIGHTS, Workspace

PIN = "Pin"


def widgets(link: Link, workspace: Workspace) -> list[Widget]:
    model = link.model
    state = "trained: architecture locked" if model.weights else "untrained"
    count = {"kind": "count", "name": "count", "value": f"{model.n_parameters:,}", "label": state}
    labels = {UNTRAINED: "Untrained"}
    labels |= {name: PRIVATE_WEIGHTS.get(name, w.label) for name, w in workspace.weights().items()}
    weights = [(label, {"weights": name}) for name, label in labels.items()]
    presets = [(name, settings_of(c) | {"weights": None}) for name, c in PRESETS.items()]
    preset = next(
        (n for n, c in PRESETS.items() if settings_of(c) == settings_of(model.config)), ""
    )
    texts = [("Tiny Shakespeare", {"corpus": "shakespeare"}), ("Your text", {"corpus": "own"})]
    return [
        count,
        menu("Weights", weights, labels[model.weights.name if model.weights else UNTRAINED]),
        menu("Preset", presets, preset or "Custom"),
        *for_settings(model),
        button("Unpin", {"pin": None}, name=PIN) if link.pinned else button(PIN),
        button("Files", does="files"),
        *([menu("Corpus", texts, texts[model.has_own_text][0])] if workspace.text else []),
    ]


def pin(model: ModelSettings, workspace: Workspace) -> Changes:
    """A pinned run or file is kept, so that it stays when the viewer replaces it."""
    if model.weights and model.weights.name in PRIVATE_WEIGHTS:
        workspace.kept = replace(model.weights, name=KEPT)
        model = replace(model, weights=workspace.kept)
    return {"pin": pin_of(model)}
