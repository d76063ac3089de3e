"""The real models. `make test-published` downloads about 1.4 GB, once."""

import pytest
import torch
from pytest import approx

from benchmarks.harness import chromium, serving
from gptcore import pretrained, views
from gptcore.heads import habits
from gptcore.published import fetching, t5
from gptcore.published.catalogue import MODELS, OFFERS, SHAPES
from gptcore.sampling import Sampler, generate
from gptcore.trace import attention_maps
from tests.browser.actions import finding, press, settle, show
from tests.browser.test_layout import PROBLEMS
from tests.pages.test_pages import VIEWS

pytestmark = pytest.mark.published
TEXT = "The Eiffel Tower is in the city of"


@pytest.mark.parametrize(
    ("name", "parameters", "favourite", "share"),
    [
        ("distilgpt2", 81_912_576, " London", 0.111),
        ("gpt2", 124_439_808, " Paris", 0.070),
        ("smollm2", 134_515_008, " Paris", 0.792),
    ],
)
@torch.no_grad()
def test_it_is_the_published_model(name, parameters, favourite, share):
    from transformers import AutoModelForCausalLM

    ours, tokens = pretrained.load(MODELS[name].repository)
    folder, ids = fetching.at_hand(name), tokens.encode(TEXT)
    theirs = AutoModelForCausalLM.from_pretrained(
        folder, dtype=torch.float32, attn_implementation="eager"
    )
    expected, logits = theirs(ids[None], output_attentions=True), ours(ids[None])[0]
    assert sum(weight.numel() for weight in ours.parameters()) == parameters
    assert SHAPES.get(MODELS[name].title, ours.config) == ours.config
    assert tokens[int(logits[0, -1].argmax())] == favourite
    assert logits[0, -1].softmax(0).max() == approx(share, abs=1e-3)
    torch.testing.assert_close(logits, expected.logits, atol=1e-3, rtol=0)
    maps = torch.from_numpy(attention_maps(ours, ids)).nan_to_num()
    torch.testing.assert_close(maps, torch.cat(expected.attentions), atol=1e-4, rtol=0)
    greedy = theirs.generate(ids[None], max_new_tokens=8, do_sample=False, pad_token_id=0)
    assert list(generate(ours, ids, 8, Sampler(0))) == greedy[0, len(ids) :].tolist()


@pytest.mark.parametrize("name", OFFERS)
def test_the_size_on_offer_is_the_size_fetched(name):
    folder = fetching.at_hand(name) or fetching.fetch(name)
    files = (folder / "config.json", folder / "tokenizer.json", *fetching.weight_files(folder))
    assert sum(file.stat().st_size for file in files) / 1e6 == approx(OFFERS[name].megabytes, abs=1)


def test_gpt2s_known_heads_are_found_by_measurement():
    model = views.ModelSettings(weights=views.Weights.published("gpt2"))
    found = habits(model.gpt, model.text.batch("val", 1, 128)[0][0])
    # The papers count from 0, and the screen from 1.
    for layer, head in ((5, 5), (7, 10), (6, 9), (5, 1), (7, 2)):
        assert found.label(layer + 1, head + 1)[0] == "induction"
    layer, head, score = found.strongest("previous token")
    assert (layer, head, score > 0.9) == (5, 12, True)


def test_t5_looks_at_the_word_that_it_translates():
    result = t5.translate("The black cat sat on the mat.", "French")
    looks = result.weights[3].mean(axis=0)[:, result.prefix :].argmax(axis=1) + result.prefix
    pairs = {french: result.source[at] for french, at in zip(result.target, looks, strict=True)}
    assert (pairs[" chat"], pairs[" noir"]) == (" cat", " black")


@pytest.mark.parametrize(
    ("name", "text"), [("gpt2", ""), ("smollm2", "Déjà vu 🙂, thought Mr Dursley. " * 12)]
)
def test_every_view_is_legible(name, text):
    for needed in (name, "t5"):
        assert fetching.at_hand(needed) or fetching.fetch(needed)
    shown = (
        "?",
        "flow",
        "tokens?view=cuts",
        "shapes",
        "predictions",
        "causality?view=edit",
        "attention",
    )
    with serving() as server, chromium() as browser:
        page, problems = browser.new_page(viewport={"width": 1280, "height": 720}), {}
        page.goto(server.url)
        settle(page)
        for view in [
            *(view for view in VIEWS if view.startswith(shown)),
            "cross-attention?view=t5",
        ]:
            short = "&length=20" * ("generate" in view)
            show(page, f"{view}&weights={name}&text={text}{short}")
            if found := page.evaluate(PROBLEMS, True):
                problems[view] = found[:3]
        assert not problems
        assert "Traceback" not in server.log.read_text()


def test_the_host_downloads_a_model_from_the_page(tmp_path):
    with serving(HF_HUB_CACHE=str(tmp_path)) as server, chromium() as browser:
        page = browser.new_page()
        page.goto(f"{server.url}/predictions?weights=smollm2")
        page.get_by_text("271 MB").wait_for()
        assert not list(tmp_path.iterdir())
        press(page, "Download")
        finding(page).filter(has_text="“␣Paris” (0.792)").wait_for(timeout=600_000)
