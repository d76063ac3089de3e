"""The pages, in teaching order. Each has a module here, which says what views it shows."""

GROUPS = {
    "How it computes": ("Model", "Flow", "Tokens", "Shapes", "Predictions"),
    "Is it right?": ("Causality", "Overfit"),
    "How it learns": ("Train", "Experiments"),
    "Where it looks": ("Attention", "Cross-attention"),
    "Bugs": ("Debug",),
}
TITLES = tuple(title for titles in GROUPS.values() for title in titles)
NAMES = tuple(title.lower() for title in TITLES)  # in a link, where the first is also "/"
DISPLAY = ("present", "settings", "deck", "slide", "ask", "notes")  # how a view is presented
# These settings follow the viewer from page to page; every other one belongs to one page.
SHARED = (
    "width", "layers", "heads", "context", "tied", "seed", "weights", "corpus", "positions", "norm",
    "norm_kind", "feed_forward", "expansion", "kv_heads", "residuals", "scaling", "biases",
    "pin", "text", "window", *DISPLAY,
)  # fmt: skip
