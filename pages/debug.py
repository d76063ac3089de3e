"""Debug: plant a fault, and see which check catches it."""

import secrets

from gptcore import faults, views
from pages.ui.page import Additions, Asked, Page
from pages.ui.widgets import Changes, button


def _beside_the_controls(asked: Asked) -> Additions:
    view = asked.view

    def new_mystery() -> Changes:
        return {name: None for name, _, _ in view.controls()} | {
            "case": secrets.choice(faults.FULL_CASES)
        }

    if isinstance(view, views.PlantedFault):
        effect = faults.FAULTS[view.fault].effect
        return Additions(widgets=[{"kind": "remark", "name": "effect", "value": effect}])
    if isinstance(view, views.Mystery):
        return Additions(widgets=[button("New mystery")], actions={"New mystery": new_mystery})
    return Additions()


PAGE = Page(
    {
        "plant": views.PlantedFault,
        "grid": views.FaultGrid,
        "leak": views.Leak,
        "mystery": views.Mystery,
    },
    _beside_the_controls,
)
