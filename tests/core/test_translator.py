from random import Random

import pytest

from gptcore import grammar, translator


@pytest.mark.parametrize(
    ("english", "french"),
    [
        ("the cat sat", "le chat s'est assis"),
        ("The black cat.", "le chat noir"),
        ("a small white cow fell", "une petite vache blanche est tombée"),
        ("the big mouse chased a grey wolf", "la grande souris poursuivait un loup gris"),
    ],
)
def test_rules_and_model_give_correct_french(english, french):
    result = translator.translate(translator.shipped(), english)
    assert " ".join(result.correct.french) == " ".join(result.french) == french


def test_chat_looks_at_cat_only_after_training():
    assert (
        translator.translate(translator.shipped(), "the cat sat").weights.mean(axis=0)[1].argmax()
        == 1
    )
    assert translator.score(translator.shipped(trained=False), 50).exact == 0


def test_the_shipped_translator_on_held_out_sentences():
    score = translator.score(translator.shipped(), 1000, seed=5)
    assert score.sentences == 1000
    assert score.exact >= 0.99
    assert score.aligned >= 0.95


def test_training_from_another_seed_learns_the_grammar():
    """Where the attention settles varies with the run; that it learns to translate does not."""
    before, after = translator.untrained(seed=11), translator.train(seed=11)
    assert translator.score(before, 200).exact == 0
    assert translator.score(after, 1000, seed=5).exact >= 0.99
    assert not after.head.weight.equal(translator.shipped().head.weight)


def test_training_never_draws_a_held_out_sentence():
    assert not set(grammar.sample(3000, Random(0))) & set(
        grammar.sample(3000, Random(0), held_out=True)
    )


@pytest.mark.parametrize(
    ("sentence", "message"),
    [("the pig sat", "“pig”.*cat, dog"), (" ", "empty"), ("cat " * 10, "limit is 9")],
)
def test_bad_sentences(sentence, message):
    with pytest.raises(ValueError, match=message):
        translator.translate(translator.shipped(), sentence)


@pytest.mark.parametrize("sentence", ["cat the", "the cat watched", "the cat sat the dog", "sat"])
def test_known_words_outside_the_grammar(sentence):
    assert translator.translate(translator.shipped(), sentence).correct is None
