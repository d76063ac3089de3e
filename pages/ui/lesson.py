"""The fold-outs under each figure: the explanation and the notebook code."""

import inspect
import pkgutil
import re
import textwrap
import tomllib
from functools import cache
from typing import Any

import streamlit as st

from gptcore import Corpus
from gptcore.assets import ASSETS
from pages.ui.lab import Lab

_IMPORTS = {
    "gptcore": "GPT Corpus GPTConfig checks faults figures load_model "
    "pretrained training translator",
    "gptcore.model": "open_mask",
    "gptcore.sampling": "Sampler generate predict",
    "gptcore.seq2seq": "random_cross_attention",
    "gptcore.trace": "attention_maps trace",
}


@cache
def _lessons() -> dict[str, Any]:
    return tomllib.loads((ASSETS / "lessons.toml").read_text(encoding="utf-8"))


def put_below(markup: str) -> None:
    """HTML for under the figure, where it takes none of the figure's room."""
    st.session_state["below"] = markup


def show(page: str, lab: Lab, code: str | None) -> None:
    if markup := st.session_state.pop("below", None):
        st.html(markup)
    # A closed fold-out sends nothing, so it costs a rerun nothing.
    if (fold := st.expander("How it works", key="lesson", on_change="rerun")).open:
        with fold:
            _explain(_lessons()[page])
    if code and (fold := st.expander("Take it to a notebook", key="code", on_change="rerun")).open:
        fold.code(notebook_code(lab, code), language="python", wrap_lines=True)


def _explain(lesson: dict[str, Any]) -> None:
    words, aside = st.columns(2, gap="large")
    words.markdown(lesson["explanation"])
    terms = "\n".join(f"- **{term}**: {meaning}" for term, meaning in lesson["terms"].items())
    aside.markdown(f"##### Key terms\n{terms}\n##### Think first\n{lesson['question']}")
    aside.expander("Answer").markdown(lesson["answer"])
    st.markdown("##### The code behind it")
    for name in lesson["code"]:
        st.caption(name.replace(":", ".").replace("_", r"\_"))
        st.code(textwrap.dedent(inspect.getsource(pkgutil.resolve_name(name))), wrap_lines=True)


def notebook_code(lab: Lab, body: str) -> str:
    """A whole program: `body` makes `chart`, and this adds what it refers to."""
    if re.search(r"\bpinned_model\b", body) and lab.pinned:
        body = lab.pinned.code("pinned_model") + body
    shipped = lab.text is Corpus.tiny_shakespeare()
    setup = (
        f"corpus = Corpus.{'tiny_shakespeare()' if shipped else f'from_file({lab.text.name!r})'}\n"
    )
    if re.search(r"\bmodel\b", body) and not body.startswith("model = "):
        setup += lab.code()
        if lab.corpus is not lab.text:
            setup += "corpus = corpus.in_vocabulary(vocabulary)\n"
    program = setup * bool(re.search(r"\b(corpus|model)\b", body)) + body
    imports = ""
    for module, names in _IMPORTS.items():
        if used := [
            name for name in names.split() if re.search(rf"(?<![.\w]){name}[.()]", program)
        ]:
            imports += f"from {module} import {', '.join(used)}\n"
    return f"{imports}\n{program}\nchart.show()  # chart.table() has the numbers"
