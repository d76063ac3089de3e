"""One line per measurement."""


def compare(what: str, lab: float, plain: float, unit: str = "ms") -> None:
    """The ratio is how many times sooner the lab is."""
    figures = f"{lab:8.1f} {unit:<2} plain {plain:8.1f} {unit:<2} {plain / lab:6.2f}×"
    print(f"{what:<40}{figures}", flush=True)


def note(text: str) -> None:
    print(f"  {text}", flush=True)
