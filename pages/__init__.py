"""The pages, in teaching order. Each has a module here, which says what views it shows."""

TITLES = (
    "Model", "Shapes", "Predictions", "Causality", "Overfit", "Train", "Attention",
    "Cross-attention", "Debug",
)  # fmt: skip
NAMES = tuple(title.lower() for title in TITLES)  # in a link, where the first is also "/"
