"""The stretch of text a page looks at: typed by the viewer, or a window of the corpus."""

from dataclasses import dataclass

from torch import Tensor

from pages.ui import controls, link
from pages.ui.lab import Lab


@dataclass(frozen=True)
class Passage:
    ids: Tensor
    text: str
    following: list[int]  # the true next id at each position, where it is known
    is_typed: bool
    code: str

    def position(self, default: int) -> int:
        why = f"this text has {len(self.text)} characters, so "
        return controls.slider(
            "Position", 0, len(self.text) - 1, min(default, len(self.text) - 1), why=why
        )


def choose(lab: Lab, window_length: int | None = None) -> Passage:
    """Draws the text box and, while that is empty, the window number."""
    context = lab.config.context
    hint = "Type here, or use a window"
    if text := controls.typed(
        "Text", placeholder=hint, live=True, resets=["position"], width="stretch"
    ):
        ids = lab.vocabulary.encode(text)
        if len(ids) > context:
            link.current().notes.append(
                f"The text has {len(ids):,} characters and the context holds {context}, "
                f"so the last {context} are used."
            )
        ids, text = ids[-context:], text[-context:]
        return Passage(ids, text, ids[1:].tolist(), True, f"ids = corpus.encode({text!r})\n")

    window = controls.number("Window", 0, 999, 0, width=124)
    x, y = lab.corpus.batch("train", window + 1, context, seed=0)
    ids = x[window, :window_length]
    cut = f", :{window_length}" if window_length else ""
    code = (
        f'x, y = corpus.batch("train", {window + 1}, {context}, seed=0)\nids = x[{window}{cut}]\n'
    )
    return Passage(ids, lab.vocabulary.decode(ids), y[window].tolist(), False, code)


def mask_switch(lab: Lab) -> tuple[bool, str, str]:
    """The switch, with the caption and the notebook line that go with it."""
    if controls.switch("Causal mask", True, name="mask"):
        return True, lab.caption, ""
    return False, f"{lab.caption} · no mask: an encoder", "model = model.with_mask(open_mask)\n"
