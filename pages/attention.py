"""Attention: where each character looks, in every layer and head."""

from gptcore import views
from pages.ui.page import Additions, Asked, Page
from pages.ui.widgets import button


def _offer_trained_weights(asked: Asked) -> Additions:
    offer = button("Show trained", {"weights": "final"}, primary=True)
    return Additions(widgets=[offer] * (not asked.view.model.is_trained))


PAGE = Page(
    {"heads": views.AllHeads, "lines": views.AttentionLines, "text": views.ShadedText},
    _offer_trained_weights,
)
