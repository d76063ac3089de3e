"""Read a diagram's marks back out of its SVG."""

import re
from xml.etree import ElementTree

import numpy as np

from gptcore.figures.theme import MODEL


def labels_of(chart):
    texts = ElementTree.fromstring(chart.svg).findall(".//{*}text")
    return ["".join(text.itertext()).replace("−", "-").replace("\xa0", " ") for text in texts]


def numbers_in(text):
    return [float(number) for number in re.findall(r"-?\d+\.\d+", text.replace("−", "-"))]


def marks_of(chart):
    groups = ElementTree.fromstring(chart.svg).findall(".//*[@data-shows]")
    return {group.get("data-shows"): group for group in groups}


def shades_of(cells):
    """From -1 to 1."""
    ground, *paths = cells
    shades = np.zeros((int(ground.get("height")), int(ground.get("width"))))
    for path in paths:
        sign = 1 if path.get("stroke") == MODEL else -1
        for x, y in re.findall(r"M(\d+) (\d+)", path.get("d")):
            shades[int(y), int(x)] = sign * float(path.get("stroke-opacity"))
    return shades


def assert_shaded_by(shades, numbers):
    """One scale must turn every number into its shade, to the nearest of six steps."""
    shades, numbers = np.ravel(shades), np.ravel(numbers)
    sizes, depth = np.abs(numbers) + 1e-9, np.abs(shades)
    assert (shades * numbers >= 0).all()
    least, most = (depth - 0.09) / sizes, np.where(depth < 1, depth + 0.09, np.inf) / sizes
    assert least.max() <= most.min()


def strip_of(cells, length):
    return shades_of(cells).T.ravel()[:length]


def assert_bars_are(bars, numbers):
    drawn = dict(re.findall(r"M(\d+) 0v([^M]+)", "".join(path.get("d") for path in bars)))
    heights = -np.array([float(drawn[str(index)]) for index in range(len(drawn))])
    numbers = np.asarray(numbers)
    assert np.allclose(heights / np.abs(heights).max(), numbers / np.abs(numbers).max(), atol=0.012)


def thicknesses_of(ribbons):
    return np.array([float(re.search(r"v([^C]+)", path.get("d"))[1]) for path in ribbons])
