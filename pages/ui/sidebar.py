"""The settings on every page."""

from dataclasses import replace

from gptcore import pretrained
from gptcore.config import PRESETS, GPTConfig
from gptcore.library import Library
from gptcore.published.catalogue import MODELS
from gptcore.store import Item
from gptcore.text import shortened
from gptcore.views import ModelSettings, Weights
from gptcore.views.model_settings import UNTRAINED
from pages.ui.link import Link
from pages.ui.widgets import Widget, button, for_settings, menu

PIN = "Pin"
_PRESETS = {name: ModelSettings.of(config).link() for name, config in PRESETS.items()}
_DIALOGS = [button("Files", does="files"), button("Decks", does="decks")]
_RESET = {name: None for name in ModelSettings().by_name() if name != "seed"} | {"weights": None}


def uses(item: Item) -> dict[str, str]:
    """The settings that show an item on every page. A run brings its text along."""
    if item.kind == "text":
        return {"corpus": item.id}
    return {"weights": item.id} | ({"corpus": item.about["text"]} if item.kind == "run" else {})


def offer_of_trained(model: ModelSettings, library: Library) -> list[Widget]:
    """On the viewer's own text, their newest run on it if they have one."""
    runs = library.single_runs * model.has_own_text
    own = (r.id for r in runs if r.about["text"] == model.corpus.link and library.has_weights(r))
    return [button("Show trained", {"weights": next(own, "final")})] * (not model.is_trained)


def widgets(link: Link, library: Library, subject: ModelSettings) -> list[Widget]:
    if link.view.own_model:
        remark = f"This view uses {link.view.own_model}, so the model's settings do not apply."
        return [{"kind": "remark", "name": "own", "value": remark}, *_DIALOGS]
    model = link.model
    state = "architecture locked by the weights" if model.weights else "untrained"
    state = "trained, until you change a setting" if link.implied else state
    count = {"kind": "count", "name": "count", "value": f"{model.n_parameters:,}", "label": state}
    weights = [("Untrained", {"weights": UNTRAINED})]
    weights += [(Weights.shipped(stage).label, {"weights": stage}) for stage in pretrained.STAGES]
    weights += [(offer.title, {"weights": name}) for name, offer in MODELS.items()]
    own = [item for item in library.items.values() if item.kind == "file" or item.step]
    own.sort(key=lambda item: item.about.get("in_sweep", False))
    weights += [(shortened(item.name), uses(item)) for item in own]
    chosen = shown.name if (shown := link.implied or model.weights) else link.awaited or UNTRAINED
    presets = [(name, _RESET | changes) for name, changes in _PRESETS.items()]
    configs, sized = list(PRESETS.values()), replace(model.config, vocab_size=GPTConfig.vocab_size)
    texts = [("Tiny Shakespeare", {"corpus": "shakespeare"})]
    texts += [(shortened(item.name), uses(item)) for item in library.of_kind("text")]
    unpin = dict.fromkeys(("pin", *link.view.pinning()))
    *plain, fold = for_settings(model, "fold")
    return [
        count,
        menu("Weights", weights, [changes["weights"] for _, changes in weights].index(chosen)),
        menu(
            "Preset", presets, configs.index(sized) if sized in configs else -1, otherwise="Custom"
        ),
        *plain,
        button("Unpin", unpin, name=PIN)
        if link.pinned
        else button(PIN, hint=f"Pin: {subject.caption}"),
        *_DIALOGS,
        *[menu("Corpus", texts, [c["corpus"] for _, c in texts].index(model.corpus.link))]
        * (len(texts) > 1),
        fold
        | {"label": fold["label"] + f" ({len(model.changed_parts)})" * bool(model.changed_parts)},
    ]
