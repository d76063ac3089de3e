import io
import json
from pathlib import Path

import pytest
import safetensors.torch
import torch
from hypothesis import given
from hypothesis import strategies as st

from gptcore import GPT, Corpus, GPTConfig, checkpoint, load_model, save_model
from gptcore.checkpoint import Origin
from tests.strategies import seeds, variants

VERSION_1 = Path(__file__).with_name("version-1.safetensors")


@given(variants(), seeds)
def test_round_trip(config, seed):
    model, vocabulary = GPT(config, seed), Corpus.tiny_shakespeare().vocabulary
    data = checkpoint.model_to_bytes(model, vocabulary, Origin(7, seed))
    loaded, characters, origin = checkpoint.model_from_bytes(data)
    assert (loaded.config, characters, origin) == (config, vocabulary, Origin(7, seed))
    assert (loaded.head.weight is loaded.tokens.weight) == config.tie_weights
    assert all(torch.equal(w, model.state_dict()[name]) for name, w in loaded.state_dict().items())


def test_version_1_files_still_open():
    """Never regenerate this file: it stands for every model that users have saved."""
    model, vocabulary = load_model(VERSION_1)
    assert model.config == GPTConfig(12, 16, 2, 1, 8, tie_weights=True)
    assert vocabulary.characters == "\n acefhlorté"
    ids = vocabulary.encode("le café")[None]
    assert model(ids[:, :-1], ids[:, 1:])[1].item() == pytest.approx(0.41402, abs=1e-4)


def test_version_2_files_still_open():
    """Nor this one."""
    model, vocabulary, origin = checkpoint.read_model(VERSION_1.with_name("version-2.safetensors"))
    switches = {"positions": "rotary", "norm": "post", "norm_kind": "rms", "feed_forward": "gated"}
    sizes = {"d_ff": 32, "n_kv_heads": 1, "biases": False, "scaling": False}
    assert (model.config, origin) == (
        GPTConfig(12, 16, 2, 1, 8, **switches, **sizes),
        Origin(60, 3),
    )
    ids = vocabulary.encode("le café")[None]
    assert model(ids[:, :-1], ids[:, 1:])[1].item() == pytest.approx(0.25633, abs=1e-4)


def rewritten(resign=False, **changes):
    with safetensors.safe_open(VERSION_1, "pt") as file:
        header = json.loads(file.metadata()["gptcore"])
    weights = safetensors.torch.load_file(VERSION_1)
    header["config"] |= changes.pop("config", {})
    header |= changes
    if resign:
        header["sha256"] = checkpoint._digest(
            {k: header[k] for k in ("config", "vocabulary")}, weights
        )
    return safetensors.torch.save(weights, {"gptcore": json.dumps(header)})


def pickled():
    torch.save({"weight": torch.zeros(3)}, buffer := io.BytesIO())
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: b"", "not a safetensors"),
        (pickled, "not a safetensors"),
        (lambda: VERSION_1.read_bytes()[:-4], "cut short"),
        (lambda: VERSION_1.read_bytes()[:-1] + b"\x01", "checksum"),
        (lambda: safetensors.torch.save({"w": torch.zeros(1)}), "not saved by"),
        (lambda: safetensors.torch.save({"w": torch.zeros(1)}, {"gptcore": "[]"}), "description"),
        (lambda: bytes(checkpoint.MAX_MODEL_BYTES + 1), "40 MB"),
        (lambda: rewritten(version=4), "version 4"),
        (lambda: rewritten(config={"n_heads": 4}), "checksum"),
        (lambda: rewritten(True, config={"n_layers": 10**9}), "do not match"),
        (lambda: rewritten(True, config={"d_model": 10**12}), "do not match"),
        (lambda: rewritten(True, config={"context": 9}), "do not match"),
        (lambda: rewritten(True, vocabulary="ab"), "vocabulary has 2"),
    ],
)
def test_bad_files_are_refused_before_a_model_is_built(make, message, monkeypatch):
    monkeypatch.setattr(checkpoint, "GPT", lambda *_: pytest.fail("a model was built"))
    with pytest.raises(ValueError, match=message):
        checkpoint.model_from_bytes(make())


@given(st.integers(0, 10**6))
def test_any_changed_byte_is_noticed(place):
    data = bytearray(VERSION_1.read_bytes())
    data[place % len(data)] ^= 0x41
    with pytest.raises(ValueError, match="damaged|not saved|version"):
        checkpoint.model_from_bytes(bytes(data))


def test_a_failed_write_keeps_the_old_file(model, corpus, tmp_path, monkeypatch):
    (path := tmp_path / "model.safetensors").write_bytes(b"old")

    def disk_full(_):
        raise OSError("No space left")

    monkeypatch.setattr(checkpoint.os, "fsync", disk_full)
    with pytest.raises(OSError, match="No space"):
        save_model(model, corpus.vocabulary, path)
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [b"old"]
