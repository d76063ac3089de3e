import argparse

from benchmarks import browser, compute, decks, diagnosis, load, published

PARTS = {
    part.__name__: part
    for part in (
        browser.sliders, browser.launch, compute.loops, compute.training, compute.sweep,
        diagnosis.zoo, browser.grid, decks.decks, published.passes, published.lecture,
        load.largest, load.classroom, load.trainers, load.soak,
    )
}  # fmt: skip

parser = argparse.ArgumentParser(
    prog="python -m benchmarks",
    epilog="\n".join(f"{name:<11}{part.__doc__}" for name, part in PARTS.items()),
    formatter_class=argparse.RawDescriptionHelpFormatter,
)
parser.add_argument("parts", nargs="*", help="default: all but soak")
names = parser.parse_args().parts or [name for name in PARTS if name != "soak"]
if unknown := set(names) - set(PARTS):
    parser.error(f"unknown part: {', '.join(unknown)}")
for name in names:
    PARTS[name]()
