"""Tokens: a text cut into characters, into pieces learned here, and by published tokenizers."""

from gptcore import views
from gptcore.views.tokens import Merging
from pages.ui.page import Additions, Asked, Page
from pages.ui.widgets import Changes, button

USE = "Train on these pieces"


def _use_the_pieces(asked: Asked) -> Additions:
    view = asked.view
    assert isinstance(view, Merging)

    def use() -> Changes:
        view.in_pieces.require_context(view.model.context)
        corpus = asked.library.add_text(view.in_pieces)
        return {"page": "train", "view": "curves", "corpus": corpus, "weights": "untrained"}

    return Additions(widgets=[button(USE, disabled=not view.merges)], actions={USE: use})


PAGE = Page(
    {"cuts": views.TokenCuts, "merges": views.Merges, "compare": views.CharactersOrPieces},
    _use_the_pieces,
)
