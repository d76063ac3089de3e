"""Attention: where each character looks, in every layer and head."""

from gptcore import views
from pages.ui.page import Additions, Asked, Page
from pages.ui.sidebar import offer_of_trained


def _offer_trained_weights(asked: Asked) -> Additions:
    return Additions(widgets=offer_of_trained(asked.view.model, asked.library))


PAGE = Page(
    {"heads": views.AllHeads, "lines": views.AttentionLines, "text": views.ShadedText},
    _offer_trained_weights,
)
