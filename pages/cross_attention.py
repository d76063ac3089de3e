"""Cross-attention: a real translator, the bare mechanism, and the three model families."""

import streamlit as st

from gptcore import figures, grammar, translator
from gptcore.seq2seq import random_cross_attention
from pages.ui import controls, frame, link
from pages.ui.cache import remembered
from pages.ui.lab import Lab

NO_WORD = "–"


def _head(count: int) -> int | None:
    choices = {0: "Average"} | {head: f"Head {head}" for head in range(1, count + 1)}
    return controls.menu("Head", choices, 0, width=124) or None


def _sentence_builder(sentence: str) -> None:
    """Menus that rewrite the sentence, one part of speech each."""
    if not (builder := st.popover("Build", key="builder", on_change="rerun")).open:
        return
    words = sentence.lower().split()
    verbs = grammar.INTRANSITIVE | grammar.TRANSITIVE
    verb = next((word for word in words if word in verbs), None)
    split = words.index(verb) if verb else len(words)
    kinds = {
        "article": list(grammar.ARTICLES),
        "quality": [NO_WORD, *grammar.QUALITIES],
        "colour": [NO_WORD, *grammar.COLOURS],
        "noun": list(grammar.NOUNS),
    }
    chosen: dict[str, str] = {}

    def rewrite(label: str) -> None:
        chosen[label] = st.session_state[f"build {label}"]
        if chosen["Verb"] not in grammar.TRANSITIVE:
            chosen.update({f"Object {kind}": NO_WORD for kind in kinds})
        link.current().set(sentence=" ".join(word for word in chosen.values() if word != NO_WORD))

    def menu(label: str, among: list[str], present: list[str], off: bool = False) -> None:
        key = f"build {label}"
        chosen[label] = st.session_state[key] = next((w for w in among if w in present), among[0])
        st.selectbox(
            label, among, key=key, on_change=rewrite, args=(label,), width=120, disabled=off
        )

    with builder:
        with st.container(horizontal=True):
            for kind, among in kinds.items():
                menu(f"Subject {kind}", among, words[:split])
        menu("Verb", [NO_WORD, *verbs], words)
        with st.container(horizontal=True):
            for kind, among in kinds.items():
                menu(f"Object {kind}", among, words[split + 1 :], verb not in grammar.TRANSITIVE)


def translate(lab: Lab) -> str:
    with controls.row():
        sentence = controls.typed("Sentence", "the black cat sat", width="stretch")
        _sentence_builder(sentence)
        head = _head(translator.HEADS)
        compare = controls.switch("Before training too", False, name="before")
    model = translator.shipped()
    before = translator.translate(translator.shipped(trained=False), sentence) if compare else None
    score = remembered("translator score", lambda: translator.score(model, 200))
    facts = [
        frame.Fact("A toy grammar", f"{len(grammar.ENGLISH)} English words"),
        frame.Fact(f"On {score.sentences} held-out sentences", f"{score.exact:.1%} exact"),
        frame.Fact("Content words that look at their source", f"{score.aligned:.1%}"),
    ]
    caption = (
        f"Trained {translator.STEPS} steps on a toy grammar · its own encoder-decoder: "
        f"width {translator.WIDTH}, layers 1 + 1, heads {translator.HEADS} · seed {translator.SEED}"
    )
    frame.show(
        figures.translation(translator.translate(model, sentence), head, before),
        caption,
        facts=facts,
    )
    code = f"result = translator.translate(translator.shipped(), {sentence!r})\n"
    code += f"before = translator.translate(translator.shipped(False), {sentence!r})\n" * compare
    return code + f"chart = figures.translation(result, {head=}{', before=before' * compare})"


def random_vectors(lab: Lab) -> str:
    width, heads, seed = lab.config.d_model, lab.config.n_heads, lab.seed
    with controls.row():
        source = controls.slider("Source length", 1, 20, 10, name="source")
        target = controls.slider("Target length", 1, 20, 7, name="target")
        why = "one source position must stay unmasked, so "
        padding = controls.slider("Source padding", 0, source - 1, 0, why=why, name="padding")
        head = _head(heads)
    result = random_cross_attention(width, heads, source, target, padding, seed)
    facts = [frame.Fact(name.capitalize(), str(shape)) for name, shape in result.shapes.items()]
    caption = f"Untrained, on random vectors · width {width}, heads {heads} · seed {seed}"
    frame.show(figures.cross_attention(result, head), caption, facts=facts)
    return (
        f"result = random_cross_attention({width}, {heads}, {source}, {target}, "
        f"{padding=}, {seed=})\n"
        f"chart = figures.cross_attention(result, {head=})"
    )


def families(lab: Lab) -> str:
    frame.show(
        figures.families(), "Masks as the code builds them, for 5 source and 4 target tokens"
    )
    return "chart = figures.families()"


VIEWS = {
    "translate": ("Translator", translate),
    "random": ("Random vectors", random_vectors),
    "families": ("Three families", families),
}
