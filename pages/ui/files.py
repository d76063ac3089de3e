"""Bring your own text or model, and take a model away."""

import hashlib
import html
from collections.abc import Callable
from typing import Any

import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx

from gptcore import Corpus, checkpoint
from gptcore.text import MAX_TEXT_BYTES
from pages.ui import link, workspace
from pages.ui.frame import explaining_errors
from pages.ui.lab import Lab
from pages.ui.limits import require_offered

ENCODINGS = {
    None: "UTF-8, or UTF-16 with a BOM",
    "cp1252": "Western European (Windows-1252, Latin-1)",
    "mac_roman": "Western European (Mac Roman)",
    "cp1250": "Central European (Windows-1250)",
    "cp1251": "Cyrillic (Windows-1251)",
    "koi8_r": "Cyrillic (KOI8-R)",
    "cp1253": "Greek (Windows-1253)",
    "cp1254": "Turkish (Windows-1254)",
    "cp1255": "Hebrew (Windows-1255)",
    "cp1256": "Arabic (Windows-1256)",
    "cp932": "Japanese (Shift JIS)",
    "gb18030": "Chinese (GB18030)",
    "big5": "Chinese (Big5)",
    "cp949": "Korean (Windows-949)",
    "utf-16-le": "UTF-16 little-endian, no BOM",
    "utf-16-be": "UTF-16 big-endian, no BOM",
    "utf-32": "UTF-32",
}


def _release_uploads() -> None:
    """Streamlit would otherwise hold every uploaded file until the tab closes."""
    if context := get_script_run_ctx():
        context.uploaded_file_mgr.remove_session_files(context.session_id)


def _finish(**settings: Any) -> None:
    _release_uploads()
    link.current().set(**settings)
    st.rerun()


@st.dialog("Files", width="medium", on_dismiss=_release_uploads)
def dialog(lab: Lab) -> None:
    upload, paste, model = st.tabs(["Upload a text", "Paste a text", "Save or open a model"])
    with upload, explaining_errors():
        file = st.file_uploader("A plain text file", max_upload_size=MAX_TEXT_BYTES >> 20)
        encoding = st.selectbox("Encoding", list(ENCODINGS.values()))
        if file:
            codec = next(name for name, label in ENCODINGS.items() if label == encoding)
            corpus = Corpus.from_bytes(file.getvalue(), file.name[-40:], codec)
            # A wrong encoding can decode without error, so the viewer sees the text first.
            st.html(f'<pre class="lab-preview">{html.escape(_excerpt(corpus))}</pre>')
            corpus.require_context(lab.config.context)
            if st.button("Use this file", type="primary"):
                _use_text(corpus, lab)
    with paste, explaining_errors():
        pasted = st.text_area("Your text", height=180)
        if st.button("Use this text", type="primary"):
            _use_text(Corpus.from_bytes(pasted.encode(), "pasted.txt"), lab)
    with model, explaining_errors():
        save_button(lambda: lab, "Save the current model", "model.safetensors")
        if file := st.file_uploader("Open a model saved by Transformer Lab"):
            _use_model(file.name[-40:], file.getvalue())
    st.caption("What you load stays in this server's memory, and only your browser can see it.")


def _excerpt(corpus: Corpus) -> str:
    """From just before the first character beyond ASCII, where encodings differ."""
    first = sum(character.isascii() for character in corpus.vocabulary.characters)
    start = max(0, int((corpus.ids.numpy() >= first).argmax()) - 40)
    summary = f"{len(corpus):,} characters, {corpus.vocab_size:,} distinct"
    return f"{summary}\n\n{'…' * bool(start)}{corpus.decode(corpus.ids[start : start + 200])}"


def _use_text(corpus: Corpus, lab: Lab) -> None:
    corpus.require_context(lab.config.context)
    workspace.make_room(corpus.ids.nbytes)
    workspace.current().text = corpus
    link.current().forget("weights", "text", "prompt", "replacement")
    _finish(corpus="own")


def _use_model(name: str, data: bytes) -> None:
    model, vocabulary = checkpoint.model_from_bytes(data, accept=require_offered)
    workspace.make_room(len(data))
    fingerprint = hashlib.sha256(data).hexdigest()
    workspace.current().upload = workspace.Upload(name, model, vocabulary, fingerprint)
    _finish(weights="file")


def save_button(lab_now: Callable[[], Lab], label: str, file_name: str) -> None:
    """The file is made on the click, from the weights as they are then."""

    def contents() -> bytes:
        lab = lab_now()
        return checkpoint.model_to_bytes(lab.model, lab.vocabulary)

    st.download_button(label, contents, file_name, on_click="ignore")
