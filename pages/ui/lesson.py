"""The fold-out under each figure that explains it."""

import inspect
import pkgutil
import textwrap
import tomllib
from functools import cache
from typing import Any

import streamlit as st

from gptcore.assets import ASSETS


@cache
def _lessons() -> dict[str, Any]:
    return tomllib.loads((ASSETS / "lessons.toml").read_text(encoding="utf-8"))


def show(title: str) -> None:
    # A closed fold-out sends nothing, and needs no torch.
    if (fold := st.expander("How it works", key="lesson", on_change="rerun")).open:
        with fold:
            _explain(_lessons()[title])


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
