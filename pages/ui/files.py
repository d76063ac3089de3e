"""Bring your own text or model, and take a model away."""

import html
import secrets
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

import streamlit as st

from gptcore import Corpus, checkpoint
from gptcore.library import Library
from gptcore.text import ENCODINGS, MAX_TEXT_BYTES, UnknownEncoding, proposed_encoding
from gptcore.views import ModelSettings
from gptcore.views.model_settings import require_offered
from pages.ui import link, viewer, workspace
from pages.ui.streamlit_internals import release_uploads


@contextmanager
def _explaining_errors() -> Iterator[None]:
    """Bad input raises ValueError with its cause; show that as plain text."""
    try:
        yield
    except ValueError as error:
        st.html(f'<p class="lab-error" role="alert">{html.escape(str(error))}</p>')


def _finish(**changes: str | None) -> None:
    """Close the dialog, and have the card change these settings once."""
    release_uploads()
    st.session_state["changes"] = {"serial": secrets.token_hex(4), "settings": changes}
    st.rerun()


@st.dialog("Files", width="medium", on_dismiss=release_uploads)
def dialog(query: Mapping[str, str]) -> None:
    """`query` is the link of the model on screen."""
    own = Library(workspace.enter(*viewer.identify_session())[0].store)
    current, *_ = link.read_model(query, own)
    upload, paste, model = st.tabs(["Upload a text", "Paste a text", "Save or open a model"])
    with upload, _explaining_errors():
        # Its own limit counts in other megabytes on other systems, so ours decides.
        label = f"A plain text file, of up to {MAX_TEXT_BYTES >> 20} MB"
        if file := st.file_uploader(label, key="text"):
            corpus = _previewed(file.getvalue(), file.name, file.file_id)
            corpus.require_context(current.context)
            if st.button("Use this file", type="primary"):
                _use_text(corpus, current, own)
    with paste, _explaining_errors():
        pasted = st.text_area("Your text", height=180)
        if st.button("Use this text", type="primary"):
            _use_text(Corpus.from_bytes(pasted.encode(), "pasted.txt"), current, own)
    with model, _explaining_errors():
        st.text(current.caption)
        st.download_button(
            "Save the current model",
            lambda: checkpoint.model_to_bytes(current.gpt, current.vocabulary, current.origin),
            "model.safetensors" if current.is_trained else "untrained.safetensors",
            on_click="ignore",
            disabled=current.is_published,
        )
        if file := st.file_uploader("Open a model saved by Transformer Lab"):
            _use_model(file.name, file.getvalue(), own)
    st.caption(
        "What you load is kept on this server, for this browser alone. Experiments, Runs lists it."
    )


def _previewed(data: bytes, name: str, key: str) -> Corpus:
    """A wrong encoding can decode without error, so the viewer sees the text first."""
    try:
        corpus = Corpus.from_bytes(data, name)
    except UnknownEncoding:
        names, proposed = list(ENCODINGS), proposed_encoding(data)
        encoding = st.selectbox(
            "Encoding: this file is not UTF-8. Choose another if the text below looks wrong.",
            names, names.index(proposed) if proposed else None, ENCODINGS.__getitem__, key,
        )  # fmt: skip
        corpus = Corpus.from_bytes(data, name, encoding)
    st.html(f'<pre class="lab-preview">{html.escape(_excerpt(corpus))}</pre>')
    return corpus


def _excerpt(corpus: Corpus) -> str:
    """From just before the first character beyond ASCII, where encodings differ."""
    first = sum(character.isascii() for character in corpus.own_vocabulary.characters)
    start = max(0, int((corpus.ids.numpy() >= first).argmax()) - 40)
    summary = f"{len(corpus):,} characters, {corpus.vocab_size:,} distinct"
    return f"{summary}\n\n{'…' * bool(start)}{corpus.decode(corpus.ids[start : start + 200])}"


def _use_text(corpus: Corpus, current: ModelSettings, own: Library) -> None:
    corpus.require_context(current.context)
    fits = current.weights and current.vocabulary == corpus.vocabulary  # it is their own text
    weights = current.link()["weights"] if fits else None
    _finish(corpus=own.add_text(corpus), weights=weights, text=None, prompt=None, replacement=None)


def _use_model(name: str, data: bytes, own: Library) -> None:
    checkpoint.model_from_bytes(data, accept=require_offered)
    _finish(weights=own.add_file(name, data))
