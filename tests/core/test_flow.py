"""Every mark and number on Flow and Attention's lines, against the formulas and the weights."""

import math
import re
from urllib.parse import parse_qsl

import numpy as np
import pytest
import torch
from hypothesis import assume, example, given
from hypothesis import strategies as st
from pytest import approx
from torch.nn import functional as F

from gptcore import GPT, Corpus, GPTConfig, views
from gptcore.heads import habits
from tests.drawings import (
    assert_bars_are,
    assert_shaded_by,
    labels_of,
    marks_of,
    numbers_in,
    shades_of,
    strip_of,
    thicknesses_of,
)  # fmt: skip
from tests.independent import logits_by_formula
from tests.strategies import seeds, variants

TEXT, AT = "To be or", 5
FINAL = views.ModelSettings(weights=views.Weights.shipped("final"))


def as_if_trained(config, seed):
    """Gains of 1 and biases of 0 would hide a missing gain or bias."""
    model, rng = GPT(config, seed), torch.Generator().manual_seed(seed)
    for weight in model.parameters():
        weight.detach().add_(0.1 * torch.randn(weight.shape, generator=rng))
    return views.ModelSettings(weights=views.Weights(model, Corpus.tiny_shakespeare().vocabulary))


models = st.builds(as_if_trained, variants(), seeds)


def for_any_model(test):
    return given(models)(example(FINAL)(test))


def by_formula(model, text=TEXT, **options):
    seen, weights = {}, model.gpt.state_dict()
    ids = model.vocabulary.encode(text)[None]
    logits_by_formula(model.config, weights, ids, seen, **options)
    return {name: [tensor[0] for tensor in each] for name, each in seen.items()}, weights


def printed(numbers, digits=3):
    return approx([float(number) for number in numbers], abs=0.6 * 10**-digits, rel=1e-4)


@for_any_model
def test_the_whole_pass(model):
    (seen, weights), config, last = by_formula(model), model.config, model.layers - 1
    chart = views.Flow(model, text=TEXT, block=model.layers, position=AT).chart()
    marks, block, n = marks_of(chart), f"blocks.{last}", model.layers
    q, k, v, _ = (each.transpose(0, 1).flatten(1) for each in seen[f"{block}.attention"])
    ids = model.vocabulary.encode(TEXT)
    expected = {
        "0 tokens": weights["tokens.weight"][ids],
        f"{n} queries": q, f"{n} keys": k, f"{n} values": v,
        f"{n} joined heads": seen[f"{block}.attention.project"][0],
        f"{n} after attention": seen["stream"][-2],
        f"{n} widened": seen[f"{block}.feed_forward.down"][0],
        "0 logits": seen["head"][1],
    } | {f"{b} output": seen["stream"][2 * b] for b in range(1, n + 1)}  # fmt: skip
    if config.positions in ("learned", "sinusoidal"):
        expected["0 sum"] = seen["stream"][0]
        expected["0 positions"] = seen["stream"][0] - expected["0 tokens"]
    if config.norm == "pre":
        expected["0 final norm"] = seen["norm"][1]
        for name in ("attention", "feed_forward"):
            expected[f"{n} {name} input"] = seen[f"{block}.{name}_norm"][1]
    stages = {name.rpartition(" ")[0] for name in marks if name != "key"}
    assert stages == {*expected, *(f"{b} weights" for b in range(1, n + 1))}
    table = chart.table().fillna(0)
    for name, numbers in expected.items():
        strips = [strip_of(marks[f"{name} {lane}"], numbers.size(1)) for lane in range(8)]
        assert_shaded_by(strips, numbers.numpy())
        rows = table[(table.block == int(name[0])) & (table.stage == name[2:])]
        assert rows.number.to_numpy() == approx(numbers.flatten().numpy(), abs=1e-4, rel=1e-3)
    for b in range(n):
        mean = seen[f"blocks.{b}.attention"][3].mean(0)
        full = thicknesses_of(marks[f"{b + 1} weights 0"])[0]
        for lane, row in enumerate(mean):
            drawn = thicknesses_of(marks[f"{b + 1} weights {lane}"]) / full
            assert drawn == approx(row[row >= 0.01].numpy(), abs=0.006)
    labels = labels_of(chart)
    shares = [label for label in labels if re.fullmatch(r"\d\.\d{3}", label)]
    assert list(map(float, shares)) == printed(seen["head"][1].softmax(-1).topk(6).values.flatten())
    assert all(str(token) in labels for token in ids.tolist())


def test_earlier_tokens_share_one_lane_and_one_head_can_be_followed():
    text = "To be or not to be"
    row = by_formula(FINAL, text)[0]["blocks.1.attention"][3][2, -1]
    chart = views.Flow(FINAL, text=text, block=2, head=3).chart()
    expected = torch.cat((row[:10].sum()[None], row[10:]))
    drawn = thicknesses_of(marks_of(chart)["2 weights 17"])
    expected = expected[expected >= 0.01]
    assert drawn / drawn.sum() == approx((expected / expected.sum()).numpy(), abs=0.006)
    assert "10 earlier" in labels_of(chart)


@for_any_model
def test_one_attention_weight(model):
    seen, _ = by_formula(model)
    q, k, v, weights = (each[-1] for each in seen["blocks.0.attention"])
    chart = views.OneWeight(model, text=TEXT, head=model.heads, position=AT, key=2).chart()
    dots, size = k @ q[AT], q.size(1)
    scores = dots / (math.sqrt(size) if model.scaling else 1)
    assume(scores.max() < 4.5)  # larger exponentials are printed without decimals
    expected = []
    for place in range(8):
        steps = [dots[place], *[scores[place]] * model.scaling]
        steps += [scores[place], scores[place].exp()] if place <= AT else [0]
        expected += [*steps, weights[AT, place]]
    for numbers in (q[AT], k[2], q[AT] * k[2]):
        expected += numbers[:16].tolist()
    expected += [*[(q[AT] * k[2])[16:].sum()] * (size > 16), dots[2], scores[: AT + 1].exp().sum()]
    assert numbers_in(" ".join(labels_of(chart))) == printed(expected, 2)
    marks = marks_of(chart)
    strips = [f"{kind} {place}" for kind in ("value", "weighted") for place in range(8)]
    shades = [strip_of(marks[name], size) for name in (*strips, "result")]
    assert_shaded_by(
        shades, torch.cat((v, weights[AT, :, None] * v, weights[AT : AT + 1] @ v)).numpy()
    )
    assert numbers_in(chart.finding)[-1:] == printed([weights[AT, 2]])


@given(models, st.sampled_from(["attention", "feed_forward", "final"]))
def test_one_norm(model, which):
    assume(model.norm == "pre" or model.norm == "post" and which != "final")
    name = "norm" if which == "final" else f"blocks.0.{which}_norm"
    seen, weights = by_formula(model)
    x, result = (each[AT] for each in seen[name])
    centred = x - x.mean() * (model.norm_kind == "layer")
    spread = (centred.square().mean() + 1e-5).sqrt()
    chart = views.OneNorm(model, text=TEXT, which=which, position=AT, column=3).chart()
    for row, numbers in (("Input", x), ("Scaled", centred / spread), ("Output", result)):
        assert_bars_are(marks_of(chart)[row], numbers)
    steps = [x[2], *[x.mean()] * (model.norm_kind == "layer"), spread]
    steps += [weights[key][2] for key in (f"{name}.weight", f"{name}.bias") if key in weights]
    assert numbers_in(labels_of(chart)[-1]) == printed([*steps, result[2]])


@for_any_model
def test_one_feed_forward_unit(model):
    (seen, weights), name = by_formula(model), "blocks.0.feed_forward"
    first = f"{name}.{'gate' if model.feed_forward == 'gated' else 'up'}"
    (x, widened), (hidden, change) = ([t[AT] for t in seen[n]] for n in (first, f"{name}.down"))
    chart, row = (
        views.OneUnit(model, text=TEXT, position=AT, unit=4).chart(),
        weights[f"{first}.weight"][3],
    )
    rows = {"Input": x, "Unit 4's row": row, "Products": x * row, "Widened": widened}
    for label, numbers in (rows | {"Activated": hidden, "Output": change}).items():
        assert_bars_are(marks_of(chart)[label], numbers)
    steps = [x @ row, *([weights[f"{first}.bias"][3], widened[3]] if model.biases else [])]
    if model.feed_forward == "gated":
        steps += [F.silu(widened[3]), seen[f"{name}.up"][1][AT, 3]]
    assert numbers_in(labels_of(chart)[-1]) == printed([*steps, hidden[3]])
    assert f"of which {int((widened > 0).sum())} are positive" in chart.finding


@for_any_model
def test_one_logit_and_the_loss(model):
    seen, weights = by_formula(model)
    token, (x, logits) = int(model.vocabulary.encode("o")), (each[AT] for each in seen["head"])
    chart, row = (
        views.OneLogit(model, text=TEXT, position=AT, token="o").chart(),
        weights["head.weight"][token],
    )
    rows = {"Input": x, "Row for “o”": row, "Products": x * row, "Logits": logits}
    for label, numbers in (rows | {"Probabilities": logits.softmax(0)}).items():
        assert_bars_are(marks_of(chart)[label], numbers)
    assert numbers_in(chart.finding) == printed([logits[token], logits.softmax(0)[token]])
    *_, total, _ = numbers_in(labels_of(chart)[-1].replace(",", ""))
    assert 0 < logits.max() < 11  # or the largest is taken off first
    assert total == approx(float(logits.exp().sum()), rel=0.01, abs=0.06)

    losses = F.cross_entropy(
        seen["head"][1][:-1], model.vocabulary.encode(TEXT)[1:], reduction="none"
    )
    chart = views.TokenLosses(model, text=TEXT).chart()
    assert list(chart.data[0]["y"]) == printed((-losses).exp())
    assert list(chart.data[1]["y"]) == printed(losses)
    assert numbers_in(chart.finding) == printed([losses.sum(), losses.mean(), losses.max()])


@for_any_model
def test_the_lens_and_its_shares_which_add_up_to_the_logit(model):
    (seen, weights), token = by_formula(model), int(model.vocabulary.encode("o"))
    stream = torch.stack([each[AT] for each in seen["stream"]])

    def read(x, divisor_of):
        if model.norm == "pre":
            x, by = (t - t.mean(-1, True) * (model.norm_kind == "layer") for t in (x, divisor_of))
            x = x / (by.square().mean(-1, True) + 1e-5).sqrt() * weights["norm.weight"]
            x = x + weights.get("norm.bias", 0)
        return F.linear(x, weights["head.weight"], weights.get("head.bias"))

    chart = views.LogitLens(model, text=TEXT, position=AT, token="o").chart()
    table, shares = chart.table(), read(stream, stream).softmax(-1)
    assert table.probability_of_chosen[:-1].tolist() == printed(shares[:, token])
    logits, last = read(F.pad(stream, (0, 0, 1, 0)), stream[-1]), seen["head"][1][AT]
    so_far = logits[:, token] - logits.mean(-1)
    assert table.added_to_its_logit.tolist() == printed([*so_far.diff(), so_far[0]])
    assert table.added_to_its_logit.sum() == approx(float(last[token] - last.mean()), abs=1e-3)
    shown = numbers_in(" ".join(labels_of(chart)))
    assert shown[: 4 * len(stream)] == printed(shares.topk(4).values.flatten())
    assert shown[-1:] == printed([so_far[-1]], 2)
    leads = (shares.argmax(-1) == token).tolist()
    assert ("not the final favourite" in chart.finding) == (not leads[-1])


def test_the_embedding_map_before_and_after_training():
    chart, token = views.EmbeddingMap(FINAL, token="a").chart(), int(FINAL.vocabulary.encode("a"))
    table, nearest = chart.table(), []
    for name, model in (("After training", FINAL.gpt), ("Before training", GPT(GPTConfig()))):
        rows, own = F.normalize(model.tokens.weight.detach()), table[table.model == name]
        own = own.iloc[np.argsort([ord({"␣": " ", "↵": "\n"}.get(c, c)) for c in own.character])]
        u, s, _ = torch.linalg.svd(rows - rows.mean(0), full_matrices=False)
        assert own[["x", "y"]].abs().to_numpy() == approx((u * s)[:, :2].abs().numpy(), abs=1e-3)
        assert f"hold {s[:2].square().sum() / s.square().sum():.0%}" in " ".join(labels_of(chart))
        nearest.append((rows @ rows[token]).topk(2).values[1])
    assert numbers_in(chart.finding) == printed(nearest, 2)


@pytest.mark.parametrize("tied", [False, True])
def test_the_tables(tied):
    model = views.ModelSettings(tied=tied, width=32, context=16)
    weights, marks = model.gpt.state_dict(), marks_of(views.Tables(model).chart())
    names = {"Token": "tokens", "Posit": "positions"} | ({} if tied else {"Outpu": "head"})
    assert set(marks) == set(names)
    for mark, name in names.items():
        assert_shaded_by(shades_of(marks[mark]).T, weights[f"{name}.weight"].numpy())


@for_any_model
def test_shapes_front_sheets_and_the_diagrams_prediction(model):
    ids = model.text.batch("train", 2, model.context, seed=0)[0][0, :8]
    seen, _ = by_formula(model, model.vocabulary.decode(ids))
    marks = marks_of(views.BlockShapes(model, batch=2, length=8).chart())
    step = math.ceil(model.width / 20)
    assert_shaded_by(shades_of(marks["block 1 output"]), seen["stream"][2][:, ::step].numpy())
    best = by_formula(model)[0]["head"][1][-1].softmax(0).topk(2).values
    assert numbers_in(" ".join(labels_of(views.Diagram(model, text=TEXT).chart()))) == printed(best)


@given(models, st.data())
def test_silencing_a_head(model, data):
    layer, head = (data.draw(st.integers(1, most)) for most in (model.layers, model.heads))
    silenced = {"silenced": (f"blocks.{layer - 1}.attention", head - 1)}
    view = views.ShadedText(model, text=TEXT, layer=layer, head=head, position=AT, silence=True)
    prediction, loss = (
        numbers_in(fact.value[3:] if n == 0 else fact.value)
        for n, fact in enumerate(view.chart().facts)
    )
    before, after = (by_formula(model, **o)[0]["head"][1][AT].softmax(0) for o in ({}, silenced))
    assert prediction == printed([before.max(), after[before.argmax()]])
    x, y = model.text.batch("val", 4, model.context, seed=0)
    logits = (
        logits_by_formula(model.config, model.gpt.state_dict(), x, **o) for o in ({}, silenced)
    )
    assert loss == printed([F.cross_entropy(each.mT, y) for each in logits])


def test_lines_run_over_the_prompt_and_what_was_written():
    chart = views.AttentionLines(FINAL, text=TEXT, write=8, layer=2, head=3).chart()
    text = TEXT + "".join(views.Generate(FINAL, prompt=TEXT).chart().table().character[:8])
    weights = by_formula(FINAL, text.replace("␣", " ").replace("↵", "\n"))[0]["blocks.1.attention"][
        3
    ][2]
    for query, row in enumerate(weights):
        paths = marks_of(chart)[f"lines {query}"]
        lines = sorted(
            (float(x), float(path.get("stroke-opacity")))
            for path in paths
            for x in re.findall(r"M([\d.]+)", path.get("d"))
        )
        assert [shade for _, shade in lines] == approx(row[row >= 0.02].numpy() + 0.05, abs=0.051)


def planted_head(key_for):
    """A model whose one head sends each position to another, by their position embeddings."""
    model = GPT(GPTConfig(d_model=32, n_heads=1, n_layers=1, context=16, norm="none", biases=False))
    with torch.no_grad():
        model.tokens.weight.zero_()
        model.positions.weight.copy_(torch.eye(16, 32))
        queries, keys, _ = model.blocks[0].attention.qkv.weight.zero_().split(32)
        keys += torch.eye(32)
        for position in range(16):
            queries[max(0, key_for(position)), position] = 100
    return model


@pytest.mark.parametrize(
    ("habit", "key_for"),
    [
        ("previous token", lambda i: i - 1),
        ("first token", lambda i: 0),
        ("induction", lambda i: i - 7),
    ],
)
def test_a_head_is_named_for_what_it_does(habit, key_for):
    assert habits(planted_head(key_for), torch.arange(16)).label(1, 1) == (habit, approx(1))


def test_the_decoder_blocks_maps_are_the_translators():
    drawn = shades_of(marks_of(views.SubLayers().chart())["Cross"])
    assert_shaded_by(drawn, views.Translate().chart().data[0]["z"])
    table = views.SubLayers().chart().table()
    memory = table[table.part == "encoder"].groupby("column").number.mean()
    assert table[table.part == "pooled"].number.to_numpy() == approx(memory.to_numpy(), abs=1e-6)
    assert not np.triu(shades_of(marks_of(views.SubLayers().chart())["Causa"]), 1).any()


@for_any_model
def test_every_click_leads_to_a_view_that_takes_its_settings(model):
    from pages.flow import PAGE

    for view in (views.Flow(model, text=TEXT), views.Diagram(model, text=TEXT)):
        picks = set(re.findall('data-pick="(.*?)"', view.chart().svg.replace("&amp;", "&")))
        for pick in sorted(picks)[::5]:
            link = dict(parse_qsl(pick)) | {"text": TEXT}
            opened, notes = PAGE.views[link.get("view", "pass")].from_link(link, model=model)
            assert not notes
            assert opened.model == model


def test_users_text_stays_text_in_every_drawing():
    text = '<b>&"#ffffff'
    model = views.ModelSettings(corpus=Corpus.from_text(text * 80), width=16, context=16)
    for kind in (views.Flow, views.OneWeight, views.OneLogit, views.LogitLens, views.Diagram):
        assert (
            "<" in "".join(labels_of(kind(model, text=text[:3]).chart())) or kind is not views.Flow
        )
    for view in (
        views.Tables(model),
        views.EmbeddingMap(model),
        views.AttentionLines(model, text=text),
    ):
        assert {"<", "&", '"', "#"} <= set(labels_of(view.chart()))
