"""Kept runs, pins and saved work."""

import io
import json

import pandas as pd
from pytest import approx

from gptcore import Corpus, checkpoint, training
from pages.ui import link
from tests.pages.test_pages import TINY
from tests.processes import eventually


def test_each_run_is_kept_and_they_are_drawn_together(visit):
    page = visit(f"train?{TINY}&steps=50").act("Start training").finished()
    page.set(lr=0.01).act("Start training").finished().go("experiments").set(view="runs")
    second, first = page.library.single_runs
    page.act("Rename", second.id, "<b>slow</b>")
    names = [trace["name"].rstrip("\u200b") for trace in json.loads(page.screen["figure"])["data"]]
    assert {"Run 1: rate 0.06", "&lt;b&gt;slow&lt;/b&gt;: rate 0.01"} <= set(names)
    assert "They differ in learning rate" in page.screen["finding"]
    page.act("Delete", first.id)
    assert page.screen["finding"].startswith("<b>slow</b> ends at")


def test_save_and_pin_take_the_run_on_screen(visit, corpus):
    page = visit(f"train?{TINY}&steps=50").act("Start training").finished()
    saved, *_ = link.read_model(page.screen["subject"], page.library)  # as the Files dialog does
    assert f"{training.validation_loss(saved.gpt, corpus):.3f};" in page.screen["finding"]
    assert page.widget("Pin")["hint"].startswith("Pin: Run 1, step 50")
    page.act("Pin").act("Start training").finished().go("predictions")
    assert page.screen["pinned"] == "Pinned: weights Run 1, step 50 (now Untrained)"


def test_an_untrained_file_opens_labelled_untrained(visit):
    page = visit("predictions?view=loss")
    model = page.card.subject
    data = checkpoint.model_to_bytes(model.gpt, model.vocabulary, model.origin)
    page.set(weights=page.library.add_file("m.safetensors", data))
    assert page.screen["caption"].startswith("File m.safetensors, untrained")
    assert page.screen["finding"].startswith("✓ Pass. Loss 4.301")


def test_a_stopped_run_has_the_weights_of_its_last_step_and_continues(visit):
    page = visit("train?width=32&layers=1&context=16&steps=10000").act("Start training")
    eventually(lambda: page.look().screen["activity"]["fraction"])
    step = page.act("Stop").library.single_runs[0].step
    assert page.screen["activity"]["text"] == f"Stopped at {step:,} of 10,000 steps"
    model, _, origin = checkpoint.model_from_bytes(page.card.export(page.asked["run"])[1])
    trainer = training.Trainer(page.card.view.plan, Corpus.tiny_shakespeare())
    next(run for run in trainer.steps() if run.step == step)
    assert origin.steps == step > 0
    assert model.head.weight.equal(trainer.model.head.weight)
    assert (
        page.set(view="generate").finished().screen["caption"].startswith(f"Run 1, step {step:,}")
    )
    page.set(view="curves").act("Continue")
    eventually(lambda: page.look().screen["activity"]["fraction"] > step / 10_000)
    page.act("Stop")


def test_a_pin_keeps_its_rate_and_its_text(visit):
    page = visit(f"overfit?{TINY}&steps=20&lr=0.001").finished()
    before = pd.read_csv(io.StringIO(page.card.export("csv")[1])).loss
    text = page.library.add_text(Corpus.from_text("abc" * 500, "abc.txt"))
    page.act("Pin").set(lr=0.01, corpus=text).finished()
    after = pd.read_csv(io.StringIO(page.card.export("csv")[1]))
    assert list(after[after.run == "pinned"].loss) == list(before)
    assert page.screen["pinned"] == (
        "Pinned: text Tiny Shakespeare (now abc.txt), learning rate 0.001 (now 0.01)"
    )
    assert "one model at a time" in page.go("shapes").screen["pinned"]


def test_a_pin_keeps_the_switches(visit):
    page = visit("").choose("Preset", "Llama style").act("Pin").choose("Preset", "Reference")
    assert "positions rotary (now learned)" in page.screen["pinned"]
    assert "kv heads 2 (now 4)" in page.screen["pinned"]


def test_a_link_never_passes_off_your_text_as_the_senders(visit):
    sender, recipient = visit(""), visit("")
    sent = sender.library.add_text(Corpus.from_text("abc" * 500, "theirs.txt"))
    recipient.library.add_text(Corpus.from_text("xyz" * 500, "yours.txt"))
    assert sender.set(corpus=sent).screen["private"]
    opened = visit(f"?corpus={sent}", recipient.who[0]).screen
    assert "This is Tiny Shakespeare" in opened["corrections"][0]
    assert (
        "shows yours: yours.txt" in visit("?corpus=own", recipient.who[0]).screen["corrections"][0]
    )


def test_a_stopped_overfit_is_not_called_running(visit):
    page = visit("overfit?lr=1e-5&steps=1000&batch=32")
    eventually(lambda: page.look().screen["finding"])
    assert page.act("Stop").screen["finding"].startswith("? Inconclusive. Stopped before its goal")
    assert "Running" not in page.card.export("png")[1]


def test_a_finished_run_can_be_shown_again(visit):
    page = visit(f"overfit?{TINY}&steps=1000").finished()
    finding, (before,) = page.screen["finding"], page.card.work.statuses()
    assert page.screen["activity"]["action"] == "Run again"
    assert page.act("Run again").finished().screen["finding"] == finding
    assert page.card.work.statuses()[0].latest is not before.latest


def test_a_sweep_makes_only_the_runs_it_lacks(visit, corpus):
    page = (
        visit(f"experiments?{TINY}&steps=20&vary=layers&values=1&seeds=2").act("Start").finished()
    )
    page.set(values="1, 2")
    assert page.screen["finding"].startswith("2 of 4 runs have finished")
    assert page.screen["controls"][-1]["label"].startswith("Start: 2 runs, about")
    table = pd.read_csv(io.StringIO(page.act("Start").finished().card.export("csv")[1]))
    assert (len(table), len(page.library.items)) == (4, 4)
    alone = training.train(page.card.view.points[-1][1].config, corpus, 20, seed=1)
    assert table.query("layers == 2 and seed == 1").val_loss.item() == approx(alone.final_loss)
    assert "recorded" not in page.screen["caption"]
    page.go("attention").choose("Weights", "layers 2, seed 1")
    assert page.screen["caption"].startswith("layers 2, seed 1, step 20 · width 16, layers 2")


def test_ready_questions_are_answered_at_once_and_say_so(visit):
    page = visit("experiments?width=128&lr=0.3")
    for question, _ in page.widget("Ready questions")["options"]:
        assert page.choose("Ready questions", question).chosen("Ready questions") == question
        assert "seed noise" in page.screen["finding"]
        assert page.screen["caption"].endswith("all runs recorded beforehand")
        assert "recorded" in page.card.export("svg")[1]
    assert not page.library.items


def test_a_stopped_redo_gives_the_recorded_results_back(visit):
    page = visit("experiments?vary=tied")
    recorded = page.screen["finding"]
    assert page.act("Start").screen["finding"].startswith("0 of 6 runs have finished")
    assert page.act("Stop").screen["finding"] == recorded
    assert "recorded" in page.screen["caption"]


def test_two_points_that_are_the_same_run_are_made_once(visit):
    link = f"experiments?{TINY}&steps=20&residuals=false&vary=without&values=nothing,residuals"
    assert len(visit(link).act("Start").finished().library.items) == 3
