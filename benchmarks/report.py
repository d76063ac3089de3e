"""One line per measurement."""


def compare(what: str, lab: float, plain: float, target: float, unit: str = "ms") -> None:
    """For times: the ratio is how many times sooner the lab is."""
    ratio = lab / plain if unit == "/s" else plain / lab
    verdict = "met" if ratio >= target else "MISSED"
    figures = f"{lab:8.1f} {unit:<2} plain {plain:8.1f} {unit:<2} {ratio:6.2f}×"
    print(f"{what:<46}{figures}  target {target:g}×  {verdict}", flush=True)


def within(what: str, value: float, limit: float, unit: str = "ms") -> None:
    verdict = "met" if value <= limit else "MISSED"
    print(f"{what:<46}{value:8.1f} {unit:<2} limit {limit:8.1f} {unit:<2} {verdict}", flush=True)


def note(text: str) -> None:
    print(f"  {text}", flush=True)
