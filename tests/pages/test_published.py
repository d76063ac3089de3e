"""Published weights in the dashboard, with a tiny random model standing in for GPT-2."""

import shutil
import threading
from types import SimpleNamespace

import pytest

from gptcore.figures import Chart
from gptcore.views import weights
from pages.ui import downloads, routes
from tests.pages.test_pages import TINY, VIEWS
from tests.tiny_published import save_tiny


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    save_tiny(folder := tmp_path_factory.mktemp("tiny"), "gpt2", num_hidden_layers=9)
    return folder


@pytest.fixture
def hub(tiny, tmp_path, monkeypatch):
    hub = SimpleNamespace(asked=[], fails=False, may_finish=threading.Event())

    def download(repository, file, tqdm_class):
        hub.asked.append(file)
        if file.endswith("safetensors"):
            tqdm_class(total=None).update(100e6)
            hub.may_finish.wait()
            if hub.fails:
                raise OSError("The connection was reset.")
        return shutil.copy(tiny / file, tmp_path)

    def cached(repository, file):
        return str(tmp_path / file) if repository == "openai-community/gpt2" else None

    monkeypatch.setattr("huggingface_hub.hf_hub_download", download)
    monkeypatch.setattr("huggingface_hub.try_to_load_from_cache", cached)
    monkeypatch.setattr(
        "huggingface_hub.list_repo_files", lambda _: [f.name for f in tiny.iterdir()]
    )
    monkeypatch.setattr(downloads, "_begun", {})
    monkeypatch.setattr(weights, "_published", {})
    hub.fill = lambda: shutil.copytree(tiny, tmp_path, dirs_exist_ok=True)
    return hub


def test_nothing_is_fetched_until_the_host_asks_and_a_failure_can_be_retried(visit, hub):
    page = visit("predictions?weights=gpt2", is_host=True)
    assert [fact["value"] for fact in page.screen["facts"]][1:] == ["MIT", "549 MB"]
    assert (page.screen["figure"], page.screen["query"], hub.asked) == (
        None,
        {"weights": "gpt2"},
        [],
    )
    hub.fails = True
    page.act("Download")
    while not page.look().screen["activity"]["fraction"]:
        pass
    assert page.screen["activity"]["text"] == "100 of 549 MB"
    hub.may_finish.set()
    assert "connection was reset" in page.finished().screen["activity"]["text"]
    hub.fails = False
    assert page.act("Retry").finished().screen["caption"].startswith("GPT-2")
    assert page.screen["figure"]


def test_a_viewer_in_the_room_cannot_start_a_download(visit, hub):
    for link, name in (("flow?weights=gpt2", "gpt2"), ("cross-attention?view=t5", "t5")):
        page = visit(link)
        assert f"gptcore download {name}" in page.screen["finding"]
        assert not any(fact["action"] for fact in page.screen["facts"])
        with pytest.raises(ValueError, match="host"):
            page.act("Download")
    assert not hub.asked


@pytest.mark.parametrize(
    ("address", "host", "headers", "is_host"),
    [
        ("127.0.0.1", "localhost", [], True),
        ("0.0.0.0", "localhost", [], False),
        ("127.0.0.1", "lab.example", [], False),
        ("127.0.0.1", "localhost", ["x-forwarded-for"], False),
    ],
)
def test_who_counts_as_the_host(address, host, headers, is_host, monkeypatch):
    monkeypatch.setattr(routes.st, "get_option", lambda _: address)
    assert (
        routes._is_host(SimpleNamespace(url=SimpleNamespace(hostname=host), headers=headers))
        == is_host
    )


def test_every_view_draws_it_or_says_why_not_and_its_code_agrees(visit, hub, monkeypatch):
    hub.fill()
    monkeypatch.setattr(Chart, "show", Chart.plotly)
    for link in (link for link in VIEWS if link != "experiments?view=runs"):  # it draws no model
        page = visit(f"{link}&weights=gpt2&text=O é🙂 my lord&length=20")
        if page.card.view.model.is_published:
            screen = page.finished().screen
            exec(screen["code"], notebook := {})
            assert notebook["chart"].finding == screen["finding"], link
            assert len(notebook["chart"].table())
        else:
            explained = "not GPT-2" in " ".join(page.screen["notes"])
            assert explained or page.card.view.reads in ("text", "nothing"), link
            assert not link.startswith(("flow", "shapes", "predictions", "causality", "attention"))
            page.act("Stop")


def test_layer_head_position_and_temperature_run_no_new_pass(visit, hub):
    hub.fill()
    for link in ("flow?", "attention?", "predictions?", "shapes?view=block"):
        page, passes = visit(f"{link}&weights=gpt2"), []
        with page.card.view.model.gpt.register_forward_hook(lambda *_, seen=passes: seen.append(1)):
            before = page.screen["figure"]
            assert (
                page.set(layer=3, block=3, head=2, position=4, temperature=0.5).screen["figure"]
                != before
            )
        assert not passes


def test_a_pin_compares_it_with_our_model_on_the_same_text(visit, hub):
    hub.fill()
    page = visit("predictions?weights=final&text=O my lo").act("Pin").set(weights="gpt2")
    assert "and the pinned one “r” (0.842)" in page.screen["finding"]


def test_a_student_trains_on_pieces_and_uses_the_run_everywhere(visit):
    page = visit(f"tokens?{TINY}&merges=40")
    changes = dict(page.card.act("Train on these pieces"))
    page.go(changes.pop("page")).set(**changes, steps=20).act("Start training").finished()
    assert page.screen["facts"][-1]["label"] == "Bits per character"
    assert "tiny_shakespeare().in_pieces(40)" in page.screen["code"]
    page.press("Use on every page")
    shared = "&".join(f"{name}={page.asked[name]}" for name in ("weights", "corpus"))
    for link in VIEWS:
        if link.startswith(("?", "flow", "shapes", "predictions", "causality", "attention")):
            screen = visit(f"{link}&{shared}&text=in the", viewer=page.who[0]).finished().screen
            assert screen["figure"], link
    assert page.go("predictions").set(text="in the").screen["strip"]["text"] == ["in", "␣the"]
