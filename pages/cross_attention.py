"""Cross-attention: a real translator, the bare mechanism, and the three model families."""

import streamlit as st

from gptcore import figures, grammar, translator
from gptcore.seq2seq import random_cross_attention
from pages.ui import controls, frame, link
from pages.ui.cache import remembered
from pages.ui.lab import Lab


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
    kinds = {"article": grammar.ARTICLES, "quality": grammar.QUALITIES}
    kinds |= {"colour": grammar.COLOURS}
    built: list[str] = []

    def choose(label: str, among: list[str], present: list[str]) -> str:
        index = next((i for i, word in enumerate(among) if word in present), 0)
        return st.selectbox(label, among, index, key=f"build {label}", width=124)

    with builder:
        for role, present in (("Subject", words[:split]), ("Object", words[split + 1 :])):
            if role == "Object" and built[-1] not in grammar.TRANSITIVE:
                break
            with st.container(horizontal=True):
                for kind, options in kinds.items():
                    among = ["–"] * (kind != "article") + list(options)
                    built.append(choose(f"{role} {kind}", among, present))
                built.append(choose(f"{role} noun", list(grammar.NOUNS), present))
            if role == "Subject":
                built.append(choose("Verb", list(verbs), words))
        chosen = {"sentence": " ".join(word for word in built if word != "–")}
        st.button("Translate", type="primary", on_click=link.current().set, kwargs=chosen)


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
        f"width {translator.WIDTH}, layers 1 + 1, heads {translator.HEADS} · seed 0"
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
        f"result = random_cross_attention({width}, {heads}, {source}, {target}, {padding=}, {seed=})\n"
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
