"""Predictions: logits, probabilities, the loss to expect, and generated text."""

from gptcore import views
from pages.ui.page import Page

PAGE = Page(
    {
        "next": views.NextCharacter,
        "loss": views.InitialLoss,
        "generate": views.Generate,
        "steps": views.StepByStep,
        "cache": views.Cache,
    }
)
