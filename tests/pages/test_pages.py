import html
import json
import re

import pytest

from gptcore.figures import Chart
from gptcore.figures.chart import to_json
from pages.ui.navigation import PAGES

VIEWS = [
    f"{title.lower() if title != 'Model' else ''}?view={view}"
    for title, page in PAGES.items()
    for view in page.VIEWS
]
TINY = "width=16&layers=1&heads=2&context=8"
PIN = "pin=32_2_4_16_true_3_untrained"


@pytest.mark.parametrize(
    "link",
    [
        *(f"{view}&{TINY}&seed=2" for view in VIEWS),
        f"?view=parameters&{PIN}",
        f"predictions?text=To be, or&{PIN}&temperature=0.5&k=3",
        "predictions?view=generate&weights=final&top_k=5&top_p=0.9&sample=4",
        f"overfit?{TINY}&{PIN}&steps=40&lr=0.01&batch=2",
        "causality?mask=false&replacement=Z&window=3",
        "attention?weights=final&layer=2&head=3&position=5&mask=false",
        "shapes?view=values&stage=block 2 scores&head=2&sequence=1&length=9",
        "cross-attention?before=true&head=2&sentence=a red hen ran",
        f"debug?view=mystery&{TINY}&case=7&check2=true",
    ],
)
def test_the_notebook_code_reproduces_the_figure(visit, link, monkeypatch):
    page = visit(link).finished()
    assert page.frame["notes"] in (
        [],
        ["Untrained weights give noise. Choose trained ones under Weights."],
    )
    page.app.session_state["code"] = True
    monkeypatch.setattr(Chart, "show", Chart.plotly)  # which also has Plotly validate the figure
    exec(page.run().app.code[-1].value, notebook := {})
    chart = notebook["chart"]
    assert json.loads(to_json(chart.spec())) == json.loads(page.frame["figure"])
    assert chart.finding == page.frame["finding"]
    assert len(chart.csv().splitlines()) > 1


@pytest.mark.parametrize("title", PAGES)
def test_every_page_has_a_lesson_with_real_source(visit, title):
    page = visit(f"{title.lower() if title != 'Model' else ''}?{TINY}")
    page.app.session_state["lesson"] = True
    page.run()
    assert any("Think first" in text.value for text in page.app.markdown)
    assert re.match("def |class ", page.app.code[0].value)


@pytest.mark.parametrize(
    ("link", "note"),
    [
        ("?width=abc", "“abc” does not work for width.*Using 64"),
        ("?width=70", "multiple of 16.*Using 64"),
        ("?seed=inf", "seed.*Using 0"),
        ("?layers=99", "1 to 8. Using 8"),
        ("?heads=5", "divisible.*Using 4"),
        ("?tied=maybe", "true or false"),
        ("?view=<b>", "“<b>”.*diagram"),
        ("?pin=1_2", "a pin lists"),
        ("?pin=70_3_4_64_false_0_untrained", "multiple of 16"),
        ("?weights=mine", "choices here.*Using untrained"),
        ("?corpus=own", "stays with the viewer"),
        ("predictions?k=66", "vocabulary has 65.*Using 65"),
        ("predictions?temperature=nan", "Using 1"),
        ("predictions?context=8&text=to be or not", "12 characters.*last 8"),
        ("causality?context=16&position=40", "16 characters.*Using 15"),
    ],
)
def test_nonsense_in_a_link_is_explained_and_the_page_still_draws(visit, link, note):
    frame = visit(link).frame
    assert re.search(note, " ".join(frame["notes"]))
    assert frame["figure"]


@pytest.mark.parametrize(
    ("link", "message"),
    [
        ("predictions?text=café", "“é”"),
        ("causality?text=Act 1", "“1”"),
        ("attention?text=<b>", "“<”, “>”"),
        ("causality?replacement=7", "“7”"),
        ("predictions?view=generate&prompt=", "prompt is empty"),
        ("cross-attention?sentence=the <i>pig</i>", "“<i>pig</i>”. It knows: the, a"),
    ],
)
def test_bad_text_gets_a_plain_message(visit, link, message):
    assert html.escape(message) in visit(link).html


@pytest.mark.parametrize("page", ["predictions", "causality", "attention", "causality?view=map&"])
def test_one_character_of_text(visit, page):
    assert visit(f"{page}{'?' * ('?' not in page)}text=a").finished().frame["figure"]


def test_a_loss_that_turns_nan(visit):
    assert "NaN" in visit(f"overfit?{TINY}&lr=1000").finished().frame["finding"]


def test_a_smaller_context_moves_the_position(visit):
    page = visit("causality").set("position", 60).set("context", 16)
    assert "Editing position 15" in page.frame["finding"]


def test_presets_and_divisors(visit):
    page = visit("?width=48&heads=3").set("width", 64)
    assert page.app.selectbox(key="heads-setting").options == ["1", "2", "4", "8", "16"]
    page.app.selectbox(key="preset").select("All sizes different")
    assert "width 96, layers 2, heads 6, context 48" in page.run().frame["caption"]


def test_trained_weights_lock_the_architecture_and_give_it_back(visit):
    page = visit("?width=128").set("weights", "final")
    width = page.app.slider(key="width-setting")
    assert (width.value, width.disabled) == (64, True)
    assert page.frame["caption"].startswith("Trained 10,000 steps")
    assert page.set("weights", "untrained").app.slider(key="width-setting").value == 128


def test_pin_names_what_differs(visit):
    page = visit("?view=parameters").press("Pin").set("width", 128)
    assert page.frame["pinned"] == "Pinned: width 64 (now 128)"
    assert "pinned model's 162,561" in page.frame["finding"]


def test_the_model_page_starts_no_training(visit):
    page = visit("").set("width", 80)
    assert page.frame["facts"][2]["value"] == "Not run yet"
    assert "tickets" not in page.app.session_state


def test_my_run_is_mine_alone(visit):
    mine = (
        visit(f"train?{TINY}&steps=50")
        .press("Start training")
        .finished()
        .press("Use on every page")
    )
    assert mine.go("predictions").frame["caption"].startswith("My run, step 50")
    assert visit("predictions?weights=mine").frame["caption"].startswith("Untrained")


def test_a_pinned_run_outlives_the_next_run(visit):
    page = visit(f"train?{TINY}&steps=50&seed=5").press("Start training").finished()
    page.press("Use on every page").press("Pin").set("weights", "untrained").set("width", 32)
    page.press("Replace my run").finished().press("Use on every page").go("predictions")
    assert page.frame["pinned"].startswith("Pinned: width 16 (now 32)")


def test_trained_weights_name_their_own_seed(visit):
    assert "seed 0" in visit("?weights=final&seed=7").frame["caption"]


def test_a_mystery_keeps_its_secret_until_the_guess(visit):
    page = visit(f"debug?view=mystery&{TINY}&case=1&check2=true").finished()
    assert "mask" not in json.dumps(page.frame)
    page.set("guess", "no-mask")
    assert page.frame["facts"][0]["label"] == "✓ Right. The answer: No causal mask"
    assert "mask" not in str(page.app.query_params)
