"""Causality: edit one character and see which predictions move."""

from gptcore import views
from pages.ui.page import Page

PAGE = Page({"edit": views.OneEdit, "map": views.EveryEdit})
