"""Every view in a browser: drawn whole, with no label cut off or lying on another."""

import pytest

from tests.browser.actions import finding, show, start_a_run
from tests.pages.test_pages import TINY, VIEWS

LARGEST = "width=256&layers=8&heads=16&context=128&tied=true"
APART = (
    "positions=rotary&norm=post&norm_kind=rms&feed_forward=gated&expansion=8&kv_heads=1"
    "&residuals=false&scaling=false&biases=false"
)
TRAINS = ("overfit", "debug", "tokens?view=compare")

PROBLEMS = """(wholeScreen) => {
    const room = document.querySelector('.lab-room').getBoundingClientRect(), problems = [];
    const labels = [...document.querySelectorAll('.lab-room text')]
        .map((node) => ({
            node,
            text: node.textContent,
            box: node.getBoundingClientRect(),
            slanted: String(node.getAttribute('transform')).includes('rotate(-30'),
        }))
        .filter(({text, box}) => text.trim() && box.width);
    const swipes = document.querySelector('.lab-swipe').checkVisibility();
    labels.forEach(({node, text, box, slanted}, i) => {
        const svg = node.ownerSVGElement, drawn = svg.getBoundingClientRect();
        const right = swipes ? drawn.right : room.right;
        const beyond = Math.max(
            room.left - box.left, box.right - right, room.top - box.top, box.bottom - room.bottom);
        const zoom = drawn.width / (svg.viewBox.baseVal?.width || svg.width.baseVal.value);
        if (!wholeScreen && zoom * parseFloat(getComputedStyle(node).fontSize) < 9)
            problems.push(`too small: ${text}`);
        if (beyond > 2) problems.push(`cut off: ${text}`);
        for (const other of labels.slice(i + 1)) {
            const shared = (low, high) =>
                Math.min(box[high], other.box[high]) - Math.max(box[low], other.box[low]);
            const across = shared('left', 'right'), down = shared('top', 'bottom');
            // A line of text is taller than its letters.
            if (!slanted && across > 2 && down > 0.3 * Math.min(box.height, other.box.height))
                problems.push(`overlap: ${text} / ${other.text}`);
        }
    });
    for (const control of document.querySelectorAll('.lab-stage .lab-widgets > *'))
        if (control.scrollWidth > control.clientWidth + 2)
            problems.push(`spills: ${control.dataset.name}`);
    if (labels.length + document.querySelectorAll('.lab-room p span').length < 2)
        problems.push('nothing drawn');
    for (const part of document.querySelectorAll('.lab-room, .lab-exports > *'))
        if (part.getBoundingClientRect().right > innerWidth) problems.push('wider than the screen');
    const footer = document.querySelector('.lab-footer').getBoundingClientRect();
    if (wholeScreen && footer.bottom > innerHeight) problems.push('needs scrolling');
    return problems;
}"""


@pytest.mark.screens
@pytest.mark.parametrize(
    ("settings", "options"),
    [
        ("", {}),
        ("present=true", {"color_scheme": "dark"}),
        (LARGEST, {}),
        (f"{TINY}&{APART}", {}),
        ("", {"size": (390, 844)}),
    ],
    ids=["reference", "presenting in the dark", "largest", "smallest, taken apart", "phone"],
)
def test_every_view_fits(viewer, settings, options):
    page, problems = viewer("", **options), {}
    start_a_run(page)
    for view in VIEWS:
        if settings == LARGEST and view.startswith(TRAINS):  # minutes of training, same layout
            continue
        small = TINY * view.endswith(("grid", "compare"))  # several runs, in a figure of one size
        show(page, f"{view}&{settings}&{small}")
        assert finding(page).inner_text()
        if found := page.evaluate(PROBLEMS, "size" not in options):
            problems[view] = found[:4]
    assert not problems
