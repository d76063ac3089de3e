"""The settings on every page."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st

from gptcore import Corpus, GPTConfig
from gptcore.config import PRESETS
from pages.ui import controls, files, link, workspace
from pages.ui.lab import KEPT, UNTRAINED, Lab, chosen_weights, weight_choices
from pages.ui.limits import CONTEXTS, LAYERS, SEEDS, WIDTHS, head_counts

_REFERENCE = GPTConfig()
Reader = Callable[[str, Any, Callable[[str], Any]], Any]


def _resolve(read: Reader, text: Corpus) -> Lab:
    """Settings, from the link or from a pin, to a lab."""

    def whole(name: str, default: int, allowed: range) -> int:
        return read(name, default, controls.in_range(allowed[0], allowed[-1], allowed.step))

    own = workspace.current()
    width = whole("width", _REFERENCE.d_model, WIDTHS)
    heads = head_counts(width)
    divides = f"width {width} must be divisible by the heads, as by {', '.join(map(str, heads))}"
    config = GPTConfig(
        vocab_size=text.vocab_size,
        d_model=width,
        n_layers=whole("layers", _REFERENCE.n_layers, LAYERS),
        n_heads=read("heads", _REFERENCE.n_heads, controls.nearest_of(heads, divides)),
        context=whole("context", _REFERENCE.context, CONTEXTS),
        tie_weights=read("tied", False, controls.yes_or_no),
    )
    seed = whole("seed", 0, SEEDS)
    weights = chosen_weights(read("weights", UNTRAINED, controls.one_of(weight_choices(own))), own)
    if weights is None:
        return Lab(config, seed, text)
    return Lab(weights.model.config, seed if weights.seed is None else weights.seed, text, weights)


def _pin_of(lab: Lab) -> str:
    return "_".join(map(link.as_text, lab.settings.values()))


def _toggle_pin(lab: Lab) -> None:
    if not lab.pinned and lab.weights and lab.weights.choice in ("mine", "file"):
        workspace.current().kept = kept = replace(lab.weights, choice=KEPT)
        lab = replace(lab, weights=kept)
    link.current().set(pin=None if lab.pinned else _pin_of(lab))


def read_lab() -> Lab:
    """The lab that the link describes."""
    view, own = link.current(), workspace.current()

    def parse_corpus(choice: str) -> str:
        if choice != "shakespeare" and not (choice == "own" and own.text):
            raise ValueError("a text stays with the viewer who loaded it, so load it here too")
        return choice

    uses_own = view.read("corpus", "shakespeare", parse_corpus) == "own"
    text = own.text if uses_own and own.text else Corpus.tiny_shakespeare()
    lab = _resolve(view.read, text)
    view.shown |= {name: link.as_text(lab.settings[name]) for name in link.MODEL_SETTINGS}
    if lab.corpus is not text and len(lab.corpus) != len(text):
        left_out = f"{len(text) - len(lab.corpus):,} characters that they do not know are left out"
        stand_in = "their alphabet stands in; choose their text under Corpus or Files"
        detail = left_out if lab.corpus.name == text.name else stand_in
        view.notes.append(f"These weights come from another text than {text.name}: {detail}.")

    def unpack(pin: str) -> Lab:
        if len(parts := pin.split("_")) != len(lab.settings):
            raise ValueError(f"a pin lists {', '.join(lab.settings)}")
        pinned = dict(zip(lab.settings, parts, strict=True))
        try:
            return _resolve(lambda name, _, parse: parse(pinned[name]), text)
        except link.Unfit as problem:
            raise ValueError(str(problem)) from None

    pin = view.read("pin", "", lambda pin: pin and _pin_of(unpack(pin)))
    return replace(lab, pinned=unpack(pin)) if pin else lab


def _apply_preset() -> None:
    if config := PRESETS.get(st.session_state["preset"]):
        preset = Lab(config, 0, Corpus.tiny_shakespeare()).settings
        link.current().set(**{name: value for name, value in preset.items() if name != "seed"})


def show(lab: Lab) -> None:
    own, config = workspace.current(), lab.config
    locked = lab.weights is not None
    state = "trained: architecture locked" if locked else "untrained"
    st.html(
        f'<p class="lab-count"><b>{config.n_parameters:,}</b> parameters <span>{state}</span></p>'
    )

    choices = weight_choices(own)
    choice = str(lab.settings["weights"])
    controls.bound(st.selectbox, "Weights", choice, options=list(choices), format_func=choices.get)
    sized = replace(config, vocab_size=_REFERENCE.vocab_size)
    st.session_state["preset"] = next((n for n, c in PRESETS.items() if c == sized), None)
    st.selectbox(
        "Preset", list(PRESETS), key="preset", placeholder="Custom", on_change=_apply_preset
    )

    architecture = partial(controls.bound, disabled=locked)
    for label, allowed in (("Width", WIDTHS), ("Layers", LAYERS), ("Context", CONTEXTS)):
        limits: dict[str, Any] = {
            "min_value": allowed[0],
            "max_value": allowed[-1],
            "step": allowed.step,
        }
        architecture(st.slider, label, lab.settings[label.lower()], **limits)
    with st.container(horizontal=True, vertical_alignment="bottom", key="small-settings"):
        architecture(
            st.selectbox, "Heads", config.n_heads, options=head_counts(config.d_model), width=90
        )
        architecture(st.number_input, "Seed", lab.seed, min_value=0, max_value=SEEDS[-1], width=124)
        architecture(st.toggle, "Tie weights", config.tie_weights, name="tied", width=200)
        st.button(
            "Unpin" if lab.pinned else "Pin",
            key="pin",
            on_click=_toggle_pin,
            args=(lab,),
            width=90,
        )
        opened = st.button("Files", width=124)
    if own.text:
        texts = {"shakespeare": "Tiny Shakespeare", "own": "Your text"}
        chosen = "own" if lab.text is own.text else "shakespeare"
        controls.bound(st.selectbox, "Corpus", chosen, options=list(texts), format_func=texts.get)
    if opened:
        files.dialog(lab)
