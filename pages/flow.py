"""Flow: follow a text through the model, down to a single multiplication."""

import secrets

from gptcore import views
from pages.ui.page import Additions, Asked, Page
from pages.ui.sidebar import offer_of_trained
from pages.ui.widgets import Changes, button

NEXT = "Next token"


def _next_token(asked: Asked) -> Additions:
    if not isinstance(view := asked.view, views.Flow):
        return Additions()

    def draw() -> Changes:
        return {"text": view.continued(secrets.randbits(32)), "position": None, "key": None}

    return Additions(
        widgets=[
            *offer_of_trained(view.model, asked.library),
            button(NEXT, primary=True, plays=True),
        ],
        actions={NEXT: draw},
    )


PAGE = Page(
    {
        "pass": views.Flow,
        "map": views.EmbeddingMap,
        "tables": views.Tables,
        "norm": views.OneNorm,
        "weight": views.OneWeight,
        "unit": views.OneUnit,
        "logit": views.OneLogit,
        "loss": views.TokenLosses,
        "lens": views.LogitLens,
    },
    _next_token,
    opens_on="final",
)
