"""Overfit: memorise one batch, and watch unseen text get worse."""

from gptcore import views
from pages.ui.page import Page

PAGE = Page({"curve": views.Overfit, "text": views.MemorisedText}, keeps_running=True)
