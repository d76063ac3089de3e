import math
import re
from collections import Counter
from itertools import pairwise
from pathlib import Path

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from gptcore import Corpus, GPTConfig, Vocabulary, load_model, save_model, training, views
from gptcore.training.validation import validation_loss


@given(st.text("ab c,\n", min_size=40, max_size=200), st.integers(1, 12))
def test_each_merge_joins_the_commonest_pair_and_no_text_is_lost(text, most):
    corpus = Corpus.from_text(f"ab{text}")
    learned, characters = corpus.learn_merges(most), corpus.vocabulary.characters
    words = re.findall(r" ?\w{1,24}| ?,{1,24}|\s", corpus.decode(corpus.split("train")))
    for step, (pair, count) in enumerate(learned):
        so_far = Vocabulary(characters, tuple(pair for pair, _ in learned[:step]))
        pairs = Counter(pair for word in words for pair in pairwise(so_far.encode(word).tolist()))
        assert count == pairs[pair] == max(pairs.values())
    pieces = corpus.in_pieces(most)
    assert pieces.decode(pieces.ids) == f"ab{text}"
    assert pieces.in_characters() == corpus


def test_a_model_on_pieces_is_saved_with_them_and_scored_in_bits(corpus, tmp_path):
    pieces = Corpus.from_text(corpus.decode(corpus.ids[:20_000])).in_pieces(100)
    run = training.train(GPTConfig(pieces.vocab_size, 16, 2, 1, 16), pieces, steps=5)
    save_model(run.model, pieces.vocabulary, path := tmp_path / "pieces.safetensors")
    model, vocabulary = load_model(path)
    assert vocabulary == pieces.vocabulary
    assert validation_loss(model, pieces) == run.final_loss
    unseen = pieces.split("val")
    bits = run.final_loss * len(unseen) / math.log(2) / len(pieces.decode(unseen))
    assert pieces.bits_per_character(run.final_loss) == pytest.approx(bits)


def test_a_version_3_file_opens_whole():
    model, vocabulary = load_model(Path(__file__).with_name("version-3.safetensors"))
    assert (model.config.rotary_base, model.config.head_bias) == (500, False)
    assert vocabulary.pieces(ids := vocabulary.encode("in the")) == ["in", " the"]
    with torch.no_grad():
        assert model(ids[None])[0][0, -1, :2].tolist() == pytest.approx(
            [-0.558673, -0.913572], abs=1e-5
        )


@pytest.mark.parametrize(
    "merges", [((0, 5),), ((-1, 0),), ((0, 0), *((n, n) for n in range(2, 40)))]
)
def test_merges_that_make_no_sense_are_refused(merges):
    with pytest.raises(ValueError, match="merges"):
        Vocabulary("ab", merges)


def test_a_character_without_an_id_is_shown_as_such():
    table = views.TokenCuts(text="the 🙂", merges=20).chart().table()
    learned = table[table.vocabulary == "Learned here"]
    assert "".join(learned.piece) == "the␣🙂"
    assert learned.id.isna().tolist() == [False] * (len(learned) - 1) + [True]
