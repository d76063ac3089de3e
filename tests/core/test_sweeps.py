import math
import re
import signal
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import psutil
import pytest
from distributed import LocalCluster
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

import gptcore
from benchmarks.harness import ROOT
from gptcore import Corpus, GPTConfig, cli, figures, questions, sweeps, training, views
from gptcore.figures.sweeps import Point
from gptcore.results.seeds import Group, compare, seed_noise
from gptcore.store import Store
from gptcore.training import Curves, Plan
from tests.processes import all_ended, eventually

SMALL = {"width": 16, "heads": 2, "context": 8, "steps": 20, "precision": "float32"}
FLAGS = [f"--{name}={value}" for name, value in SMALL.items()]
TEXT = "the quick brown fox jumps over the lazy dog\n" * 30


def ended_at(loss):
    return Curves(Plan(GPTConfig()), 2.5, "float32", (0, 1), (4.3, loss), (4.3,), loss)


def group(name, *losses):
    return Group(name, tuple(map(ended_at, losses)))


def test_the_command_gives_the_losses_of_single_runs_and_skips_those_made(tmp_path, monkeypatch):
    (text := tmp_path / "text.txt").write_text(TEXT)
    command = [
        "sweep",
        "--vary=layers=1",
        "--vary=layers=2",
        "--vary",
        "lr=0.003,1e12",
        "--seeds=2",
        "--force",
    ]
    command += ["--optimizer=adamw", f"--text={text}", f"--out={tmp_path / 'runs.csv'}", *FLAGS]
    cli.main(command)
    table, corpus = pd.read_csv(tmp_path / "runs.csv"), Corpus.from_text(TEXT)
    assert len(table) == 8
    assert list(table.diverged) == list(table.lr > 1)
    for row in table[~table.diverged].itertuples():
        config = GPTConfig(corpus.vocab_size, 16, 2, row.layers, 8)
        alone = training.train(config, corpus, 20, row.seed, optimizer="adamw", precision="float32")
        assert row.val_loss == approx(alone.final_loss, abs=1e-5)

    monkeypatch.setattr(sweeps.process, "pool", lambda _: pytest.fail("a run was made again"))
    cli.main(command)
    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "runs.csv"), table)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--vary=depth=2"], "must be like layers=2,3"),
        (["--vary=layers=two"], "whole numbers"),
        (["--vary=tied=maybe"], "true or false"),
        (["--vary=norm=batch"], "norm must be"),
        (["--vary=heads=4,5"], "not divisible by 5"),
        (["--vary=characters=2000000"], "1,003,854 characters to train on"),
        (["--seeds=0"], "number of seeds"),
        (["--vary=layers=1,2", "--seeds=1000"], "number of runs"),
    ],
)
def test_a_bad_sweep_is_refused_before_any_run(arguments, message, tmp_path):
    with pytest.raises(SystemExit, match=message):
        cli.main(["sweep", f"--out={tmp_path / 'runs.csv'}", *arguments])
    assert not list(tmp_path.iterdir())


def test_a_dead_worker_is_replaced_and_ctrl_c_leaves_no_process(tmp_path):
    flags = [*FLAGS, "--layers=1", "--vary=steps=20,1000000", "--seeds=1"]
    command = [sys.executable, "-m", "gptcore", "sweep", f"--out={tmp_path / 'runs.csv'}", *flags]

    def workers():
        children = psutil.Process(process.pid).children()
        return {c for c in children if c.status() != "zombie" and "LokyProcess" in str(c.cmdline())}

    with subprocess.Popen(command, cwd=ROOT, stderr=subprocess.DEVNULL) as process:
        try:
            first = eventually(workers)
            next(iter(first)).kill()
            second = eventually(lambda: workers() - first)
        finally:
            process.send_signal(signal.SIGINT)
        assert process.wait(60) == 130
    assert all_ended(first | second)


@pytest.mark.deployment
def test_a_dask_cluster_that_loses_one_of_its_two_workers():
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    corpus, vary = Corpus.from_text(TEXT), {"layers": [1, 2]}
    plans = {Plan.of(SMALL | {"seed": seed}, corpus.vocab_size) for seed in range(6)}
    with LocalCluster(n_workers=2, **options) as cluster:
        arriving = sweeps.make(plans, corpus, cluster.scheduler_address)
        made = [next(arriving)]
        psutil.Process(cluster.workers[0].pid).kill()
        made += arriving
        table = gptcore.sweep(vary, 1, corpus=corpus, scheduler=cluster.scheduler_address, **SMALL)
    assert {run.plan for run in made} == plans
    alone = training.train(
        made[-1].plan.config, corpus, 20, made[-1].plan.seed, precision="float32"
    )
    assert made[-1].final_loss == approx(alone.final_loss, abs=1e-4)
    assert (list(table.layers), len(Store(sweeps._OWNER).items())) == ([1, 2], 2)


def test_seeds_alone_beat_the_noise_one_time_in_twenty():
    draws = np.random.default_rng(0).normal(2, 0.01, (3000, 2, 3))
    pairs = [(group("a", *a), group("b", *b)) for a, b in draws]
    assert np.mean([abs(a.mean - b.mean) > seed_noise(a, b) for a, b in pairs]) == approx(
        0.05, abs=0.01
    )


@pytest.mark.parametrize(
    ("others", "claim"),
    [
        (
            [(1.95, 1.96, 1.97)],
            r"a \(1.860\): 0.100 under the next, more than seed noise \(0.023\)",
        ),
        ([(1.86, 1.87, 1.88)], "no setting differs from it by more than seed noise"),
        (
            [(1.86, 1.87, 1.88), (2.0, 2.1, 2.0)],
            "within seed noise of the loss with b. With c it is clearly higher",
        ),
        ([(1.96,)], "one seed cannot tell"),
        ([(math.nan, 1.9, 1.91)], "1 run diverged, with b"),
    ],
)
def test_the_finding_says_when_a_gap_is_seed_noise(others, claim):
    groups = [group(name, *losses) for name, losses in zip("bc", others, strict=False)]
    assert re.search(claim, compare([*groups, group("a", 1.85, 1.86, 1.87)]))


@given(st.lists(st.lists(st.floats(1, 3), min_size=2, max_size=4), min_size=1, max_size=4))
def test_the_points_bars_and_cells_are_the_losses(losses):
    points = [Point((str(i),), ended_at(x)) for i, each in enumerate(losses) for x in each]
    means, seeds = figures.sweep(points, ["Width"]).data
    assert means["y"] == approx([np.mean(each) for each in losses])
    assert means["error_y"]["array"] == approx([np.std(each, ddof=1) for each in losses], abs=1e-9)
    assert seeds["y"] == [x for each in losses for x in each]
    for plot, cost in (("parameters", 162_561), ("compute", 6 * 162_561 * 420 * 16 * 64)):
        means, seeds = figures.sweep(points, ["Rate"], plot).data
        assert (means["x"], set(seeds["x"])) == ([cost] * len(losses), {cost})
    grid = [
        Point((*p.values, str(row)), replace(p.run, final_loss=p.run.final_loss + row))
        for p in points
        for row in range(3)
    ]
    cells = figures.sweep(grid, ["Width", "Layers"]).data[0]["z"]
    assert cells == approx(np.add.outer(range(3), [np.mean(each) for each in losses]))


def test_a_run_that_explodes_neither_flattens_the_others_nor_is_ranked():
    exploded = replace(ended_at(1e5), losses=(4.3, 1e5))
    chart = figures.experiments.runs(
        [("a", ended_at(1.86)), ("b", exploded), ("c", ended_at(1.96))]
    )
    assert chart.finding.startswith("a ends lowest at 1.860, and c highest at 1.960. b diverged.")
    assert chart.layout["yaxis"]["range"][1] < 5


def test_every_ready_question_is_recorded_and_a_record_can_be_made_again(corpus):
    asked = [views.Sweep.from_link(link)[0] for link in questions.QUESTIONS.values()]
    plans = {plan.key(corpus.fingerprint): plan for view in asked for _, plan in view.points}
    assert set(plans) == set(questions.recorded())
    key, plan = min(plans.items(), key=lambda item: item[1].seconds)
    again = training.train(plan.config, corpus, seed=plan.seed)
    assert again.final_loss == approx(questions.recorded()[key]["final_loss"], abs=0.03)
