import base64
import json
import re
import tomllib
from pathlib import Path

import numpy as np
import pytest
from streamlit.testing.v1 import AppTest

from gptcore import GPT, Corpus, load_model
from gptcore.figures import Chart
from gptcore.figures.chart import to_json
from pages import NAMES, TITLES
from pages.ui.page import page_named

VIEWS = [
    f"{name.removeprefix('model')}?view={view}"
    for name in NAMES
    for view, kind in page_named(name).views.items()
    if not kind.needs_download
]
TINY = "width=16&layers=1&heads=2&context=8"
RELEASED = tomllib.loads(Path(__file__).with_name("released.toml").read_text("utf-8"))
CHANGED_DEFAULTS = {
    "corpus, 350": "corpus, 420",
    "examine(f, config, corpus, 2)": "examine(f, config, corpus, 2, until_verdict=True)",
}


def contents_of(figure):
    """Every label, colour and number in it, as one list."""

    def leaves(value):
        if isinstance(value, dict) and "bdata" in value:
            return np.frombuffer(base64.b64decode(value["bdata"]), "<f4").tolist()
        if isinstance(value, dict):
            return leaves(sorted(value.items()))
        if isinstance(value, list | tuple):
            return [leaf for item in value for leaf in leaves(item)]
        return [value]

    return [figure] if figure.startswith("<svg") else leaves(json.loads(figure))


def on_screen(screen):
    return pytest.approx([screen["finding"], *contents_of(screen["figure"])], abs=1e-5, nan_ok=True)


@pytest.fixture
def run_in_notebook(monkeypatch):
    def run(program):
        exec(program, notebook := {})
        chart = notebook["chart"]
        assert len(chart.csv().splitlines()) > 1
        return [chart.finding, *contents_of(chart.svg or to_json(chart.spec()))]

    monkeypatch.setattr(Chart, "show", Chart.plotly)  # which also has Plotly validate the figure
    return run


@pytest.mark.parametrize("link", RELEASED)
def test_a_released_link_its_old_program_and_its_new_one_agree(visit, link, run_in_notebook):
    screen = visit(link).finished().screen
    assert not screen["corrections"]
    shown = on_screen(screen)
    program = RELEASED[link]["program"]
    for was, now in CHANGED_DEFAULTS.items():
        program = program.replace(was, now)
    if re.search(r"figures\.(architecture|shapes)\(", program):  # it has no text to fill them with
        assert run_in_notebook(program)[0] == screen["finding"]
    else:
        assert run_in_notebook(program) == shown
    assert run_in_notebook(screen["code"]) == shown


def test_the_code_for_a_run_on_your_own_text(visit, run_in_notebook, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("café.txt").write_bytes(("déjà vu – voilà. " * 40).encode("cp1252"))
    page = visit(f"train?{TINY}&steps=50")
    text = Corpus.from_file("café.txt", "cp1252")
    page.set(corpus=page.library.add_text(text)).act("Start training").finished()
    name, contents = page.card.export(page.asked["run"])
    Path(name).write_bytes(contents)
    assert load_model(name)[1].characters == text.vocabulary.characters
    for view in ("curves", "generate"):
        screen = page.set(view=view).finished().screen
        assert run_in_notebook(screen["code"]) == on_screen(screen)
    assert screen["caption"].startswith("Run 1, step 50")


@pytest.mark.parametrize("title", TITLES)
def test_every_page_has_a_lesson_with_real_source(title):
    app = AppTest.from_string(f"from pages.ui import lesson\nlesson.show({title!r})")
    app.session_state["lesson"] = True
    app.run(timeout=60)
    assert any("Think first" in text.value for text in app.markdown)
    source = "\n".join(code.value for code in app.code)
    assert re.match("def |class |@", source)
    if title == "Overfit":
        assert re.search(r"(?s)torch.optim.AdamW.*zero_grad.*loss.backward\(\).*\.step\(\)", source)


@pytest.mark.parametrize(
    ("link", "note"),
    [
        ("?width=abc", "“abc” does not work for Width.*Using 64"),
        ("?width=70", "multiple of 16.*Using 64"),
        ("?seed=inf", "Seed.*Using 0"),
        ("?layers=99", "1 to 8. Using 8"),
        ("?heads=5", "divisible.*Using 4"),
        ("?tied=maybe", "true or false"),
        ("?view=<b>", "“<b>”.*diagram"),
        ("?pin=1_2", "A pin lists"),
        ("?pin=70_3_4_64_false_0_untrained", "multiple of 16"),
        ("?weights=best", "choices here.*Using untrained"),
        ("?weights=mine", "stays with the browser.*untrained"),
        (
            "?pin=32_1_4_64_false_0_kept",
            "^What was pinned stays with the browser[^_]*$",
        ),
        ("causality?text=a&position=5", "has 1 character, so it must be 0. Using 0"),
        ("?corpus=own", "stays with the browser.*Tiny Shakespeare"),
        ("?kv_heads=3", "shared among 4 heads"),
        ("?norm=sideways", "pre, post, none"),
        ("predictions?k=66", "vocabulary has 65.*Using 65"),
        ("predictions?temperature=nan", "Using 1"),
        ("predictions?context=8&text=to be or not", "12 characters.*last 8"),
        ("causality?context=16&position=40", "16 characters.*Using 15"),
    ],
)
def test_nonsense_in_a_link_is_explained_and_the_page_still_draws(visit, link, note):
    screen = visit(link).screen
    assert re.search(note, " ".join(screen["corrections"] + screen["notes"]))
    assert screen["figure"]


@pytest.mark.parametrize(
    ("link", "message"),
    [
        ("predictions?text=café", "“é”"),
        ("causality?text=Act 1", "“1”"),
        ("attention?text=<b>", "“<”, “>”"),
        ("causality?replacement=7", "“7”"),
        ("predictions?view=generate&prompt=", "prompt is empty"),
        ("experiments?values=64, 70", "“70” does not work for Width"),
        ("experiments?values=", "List what to try for Width"),
        ("experiments?vary=without&values=ears", "“ears” is not a part"),
        ("experiments?vary=lr&by=layers&seeds=5", "175 runs; the limit is 100"),
        ("experiments?vary=without&by=norm", "already changes Norm"),
        ("experiments?view=runs", "Nothing to draw yet"),
        ("cross-attention?sentence=the <i>pig</i>", "“<i>pig</i>”. It knows: the, a"),
    ],
)
def test_bad_text_gets_a_plain_message(visit, link, message):
    assert message in visit(link).screen["error"]


@pytest.mark.parametrize("page", ["predictions", "causality", "attention", "causality?view=map&"])
def test_one_character_of_text(visit, page):
    assert visit(f"{page}{'?' * ('?' not in page)}text=a").finished().screen["figure"]


def test_a_loss_that_turns_nan(visit):
    assert "NaN" in visit(f"overfit?{TINY}&lr=1000").finished().screen["finding"]


def test_controls_that_move_each_other_raise_no_note(visit):
    page = visit("causality").set(position=60).set(context=16)
    assert "Editing position 15" in page.screen["finding"]
    assert page.screen["query"] == {"context": "16", "position": "15"}
    assert not page.screen["corrections"] + page.screen["notes"]


def test_presets_and_divisors(visit):
    page = visit("?width=48&heads=3").set(width=64)
    assert [label for label, _ in page.widget("Heads")["options"]] == ["1", "2", "4", "8", "16"]
    assert page.chosen("Preset") == "Custom"
    page.set(weights="final").choose("Preset", "All sizes different")
    assert "Untrained · width 96, layers 2, heads 6, context 48" in page.screen["caption"]


def test_trained_weights_lock_the_architecture_and_give_it_back(visit):
    page = visit("?width=128&seed=7").choose("Weights", "Trained 10,000 steps")
    assert (page.widget("Width")["value"], page.widget("Width")["disabled"]) == (64, True)
    assert re.match("Trained 10,000 steps.*seed 0", page.screen["caption"])
    assert page.choose("Weights", "Untrained").widget("Width")["value"] == 128


def test_pin_names_what_differs(visit):
    page = visit("?view=parameters").act("Pin").set(width=128)
    assert page.screen["pinned"] == "Pinned: width 64 (now 128)"
    assert "pinned model's 162,561" in page.screen["finding"]
    assert page.set(weights="early").screen["pinned"] == (
        "Pinned: weights Untrained (now Trained 20 steps)"
    )


def test_the_model_page_trains_only_on_request(visit):
    page = visit(f"?{TINY}")
    assert not page.card.work.tasks
    assert "Pass" in page.act("Run").finished().screen["facts"][2]["value"]
    assert page.set(width=32).screen["facts"][2]["value"] == "Not run yet"
    assert not page.card.work.tasks


def test_shapes_compute_one_sequence_whatever_the_batch(visit, monkeypatch):
    batches, forward = [], GPT.forward
    monkeypatch.setattr(
        GPT, "forward", lambda s, x, **o: batches.append(len(x)) or forward(s, x, **o)
    )
    assert "(32, 128, 32)" in visit("shapes?width=32&context=128&batch=32").screen["finding"]
    assert max(batches) == 1


def test_my_run_is_mine_alone(visit):
    mine = visit(f"train?{TINY}&steps=50").act("Start training").finished()
    mine.press("Use on every page")
    assert mine.go("predictions").screen["caption"].startswith("Run 1, step 50")
    assert visit("?weights=mine", viewer=mine.who[0]).screen["caption"].startswith("Run 1")
    run = mine.asked["weights"]
    for name in ("mine", run):
        assert visit(f"predictions?weights={name}").screen["caption"].startswith("Untrained")
    stranger = visit("experiments?view=runs").act("Delete", run).act("Rename", run, "taken")
    with pytest.raises(ValueError, match="deleted"):
        stranger.card.export(run)
    assert mine.look().screen["caption"].startswith("Run 1")


def test_a_pinned_run_outlives_the_next_run(visit):
    page = visit(f"train?{TINY}&steps=50&seed=5").act("Start training").finished()
    page.press("Use on every page").act("Pin").set(weights="untrained", width=32)
    page.act("Start training").finished().press("Use on every page").go("predictions")
    assert page.screen["pinned"].startswith("Pinned: width 16 (now 32)")


def test_stopping_one_fault_does_not_hold_up_the_next(visit):
    page = visit("debug?width=32&layers=1&context=16&seed=3").act("Stop")
    assert page.set(fault="unshifted").finished().screen["activity"]["text"] == ""


def test_a_mystery_keeps_its_secret_until_the_guess(visit):
    page = visit(f"debug?view=mystery&{TINY}&case=1&check2=true").finished()
    assert "mask" not in json.dumps(page.screen | {"controls": []})
    page.set(guess="no-mask")
    assert page.screen["facts"][0]["label"] == "✓ Right. The answer: No causal mask"
    assert "mask" not in str(page.screen["query"]) + page.screen["code"]


def test_building_a_sentence_keeps_the_other_words(visit):
    page = visit("cross-attention?sentence=The black cow sat.").choose("Subject noun", "hen")
    assert page.widget("Sentence")["value"] == "the black hen sat"
    assert page.choose("Verb", "loved").widget("Sentence")["value"] == "the black hen loved the cat"


@pytest.mark.parametrize("pin", ["", "&pin=16_1_2_8_false_0_untrained"])
def test_a_text_too_short_for_the_context_is_explained_on_predictions(visit, pin):
    page = visit(f"predictions?context=128{pin}")
    page.set(corpus=page.library.add_text(Corpus.from_text("to be or not " * 20)))
    assert "too short for a context of 128" in page.screen["error"]
