"""Attention: where each character looks, in every layer and head."""

from gptcore import views
from pages.ui.page import Page

PAGE = Page({"heads": views.AllHeads, "text": views.ShadedText})
