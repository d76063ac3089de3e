import json

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from gptcore import GPT, pretrained, views
from gptcore.decoding import Reader
from gptcore.describe import describe
from gptcore.model import open_mask
from gptcore.published.catalogue import SHAPES
from gptcore.sampling import generate
from gptcore.trace import attention_maps
from tests.strategies import seeds, variants
from tests.tiny_published import save_tiny


@pytest.mark.parametrize(
    ("family", "settings"),
    [
        ("gpt2", {}),
        ("gpt2", {"n_inner": 32, "activation_function": "gelu", "layer_norm_epsilon": 1e-2}),
        ("gpt2", {"tie_word_embeddings": False, "scale_attn_weights": False}),
        ("llama", {}),
        ("llama", {"num_key_value_heads": 2, "tie_word_embeddings": True, "rope_theta": 50.0}),
    ],
)
@torch.no_grad()
def test_logits_and_attention_are_transformers(family, settings, tmp_path):
    theirs = save_tiny(tmp_path, family, **settings)
    ours, tokens = pretrained.load(tmp_path)
    ids = tokens.encode("Speak, speak: what is the matter?")
    expected = theirs(ids[None], output_attentions=True)
    assert type(ours) is GPT
    assert describe(ours.config).n_parameters == theirs.num_parameters()
    torch.testing.assert_close(ours(ids[None])[0], expected.logits, atol=1e-4, rtol=1e-4)
    maps = torch.from_numpy(attention_maps(ours, ids)).nan_to_num()
    torch.testing.assert_close(maps, torch.cat(expected.attentions), atol=1e-5, rtol=1e-4)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    save_tiny(folder := tmp_path_factory.mktemp("gpt2"), "gpt2")
    return folder


LLAMA = {"model_type": "llama", "hidden_size": 24, "num_attention_heads": 4}


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"model_type": "mamba"}, "'mamba', is not supported"),
        ({"activation_function": "relu"}, "activation_function = 'relu'"),
        ({"auto_map": {"AutoModel": "mine.Model"}}, "auto_map"),
        (LLAMA | {"rope_scaling": {"rope_type": "llama3"}}, "rope_type = 'llama3'"),
        (LLAMA | {"head_dim": 16}, "head_dim = 16"),
        ({"n_embd": 2**17, "n_layer": 40}, "too large for this machine"),
    ],
)
def test_what_is_not_supported_is_refused_before_its_weights(
    folder, changes, message, tmp_path, monkeypatch
):
    config, asked = tmp_path / "config.json", []
    config.write_text(json.dumps(json.loads((folder / "config.json").read_text()) | changes))
    monkeypatch.setattr(
        "huggingface_hub.hf_hub_download", lambda _, file, **o: asked.append(file) or config
    )
    for name in (tmp_path, "someone/model"):
        with pytest.raises(ValueError, match=message):
            pretrained.load(name)
    assert asked == ["config.json"]


def test_a_pickle_is_never_read_and_a_missing_model_is_named(folder, tmp_path):
    for name in ("config.json", "tokenizer.json"):
        (tmp_path / name).write_bytes((folder / name).read_bytes())
    (tmp_path / "pytorch_model.bin").touch()
    for name, message in (
        (tmp_path, "only from safetensors"),
        (tmp_path / "x", "no folder"),
        ("a/b", "not fetched"),
    ):
        with pytest.raises(ValueError, match=message):
            pretrained.load(name)


def test_pieces_are_readable_even_inside_a_character(folder):
    _, tokens = pretrained.load(folder)
    ids = tokens.encode(text := "the é🙂\n")
    assert tokens.decode(ids) == text
    assert "".join(tokens.pieces(ids)) == "the é[1/2]é[2/2]🙂[1/4]🙂[2/4]🙂[3/4]🙂[4/4]\n"
    assert tokens.decode(ids[:-3]) == "the é‹F0·9F›"
    assert not any(set(tokens[index]) & set("ĠĊ\ufffd") for index in range(len(tokens)))
    assert all(tokens.id_of(tokens[index]) == index for index in range(len(tokens)))


@given(variants(), seeds, st.integers(1, 30))
@torch.no_grad()
def test_the_cache_gives_the_uncached_logits_also_once_the_window_slides(config, seed, start):
    model, ids = GPT(config, seed), torch.arange(40) * 7 % 65
    for each, is_exact in ((model, True), (model.with_mask(open_mask), False)):
        read = Reader(each)
        for end in range(start, start + 6):
            window = ids[:end][-config.context :]
            torch.testing.assert_close(
                read(window), each(window[None])[0][0, -1], atol=1e-4, rtol=1e-4
            )
            assert read.reused == (end - 1) * (is_exact and start < end <= config.context)
    drawn = (list(generate(model, ids[:start], 8, seed=seed, cached=c)) for c in (True, False))
    assert next(drawn) == next(drawn)


def test_the_cache_view_counts_what_was_computed():
    chart = views.Cache(views.ModelSettings(context=8), prompt="To be", draws=6).chart()
    assert chart.table().computed.tolist() == [5, 1, 1, 1, 8, 8]
    assert "saves 43%" in chart.finding
    assert "From draw 5" in chart.finding
    assert chart.facts[0].value.startswith(f"{2 * 3 * 8 * 64:,} numbers")


def test_scale_counts_the_published_sizes():
    table = views.Scale().chart().table().set_index("model")
    assert table.parameters.to_dict() == {
        "This model": 162_561,
        "GPT-2": 124_439_808,
        "SmolLM2": 134_515_008,
        "GPT-2 XL": 1_557_611_200,
        "Llama 2 7B": 6_738_415_616,
        "Llama 3 70B": 70_553_706_496,
        "GPT-3": pytest.approx(175e9, rel=0.003),
    }
    assert table.cache_bytes["SmolLM2"] == 2 * 30 * 2 * 3 * 64
    assert table.operations["GPT-2"] == 2 * (12 * 12 * 768**2 + 50_257 * 768)
    assert list(table.index[1:]) == list(SHAPES)
