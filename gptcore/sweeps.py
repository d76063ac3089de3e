"""Many runs at once: every combination of some settings, over several seeds."""

import json
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import BrokenExecutor, Executor, as_completed
from contextlib import contextmanager
from itertools import product
from typing import TYPE_CHECKING, Any

from tqdm.auto import tqdm

from gptcore.config import require_whole
from gptcore.corpus import Corpus
from gptcore.store import Store
from gptcore.training import Curves, Plan, Trainer
from gptcore.training.run import require_trainable
from gptcore.workers import process

if TYPE_CHECKING:
    import pandas as pd

MAX_RUNS = 1000
_OWNER = "Python and the command line"


def sweep(
    vary: Mapping[str, Sequence[Any]],
    seeds: int = 3,
    *,
    corpus: Corpus | None = None,
    scheduler: str | None = None,
    **settings: Any,
) -> "pd.DataFrame":
    """A row for each run. Settings have their names in a link; seeds count up from `seed`."""
    import pandas as pd

    corpus = corpus or Corpus.tiny_shakespeare()
    require_whole("The number of seeds", seeds, 1, MAX_RUNS)
    first = settings.pop("seed", 0)
    grid = {"seed": range(first, first + seeds)} | {n: dict.fromkeys(v) for n, v in vary.items()}
    points = [dict(zip(grid, values, strict=True)) for values in product(*grid.values())]
    require_whole("The number of runs", len(points), 1, MAX_RUNS)
    plans = [Plan.of(settings | point, corpus.vocab_size) for point in points]
    return pd.DataFrame([run.row() for run in run_all(plans, corpus, scheduler)])


def run_all(plans: Sequence[Plan], corpus: Corpus, scheduler: str | None = None) -> list[Curves]:
    """Each result is kept as it arrives, without its weights, and is never made again."""
    for plan in plans:
        require_trainable(plan, corpus)
    store, keys = Store(_OWNER), {plan: plan.key(corpus.fingerprint) for plan in plans}
    kept = {item.key: item.id for item in store.items() if item.state == "done"}
    made = {p: Curves.from_numbers(p, store.curves(kept[k])) for p, k in keys.items() if k in kept}
    with tqdm(total=len(keys), initial=len(made), unit="run") as bar:
        for run in make(set(keys) - set(made), corpus, scheduler):
            made[run.plan] = run
            for oldest in store.items()[MAX_RUNS - 1 :]:  # they can be made again
                store.delete(oldest.id)
            item = store.add("run", "sweep", keys[run.plan], run.plan.settings)
            store.update(item, state="done", curves=json.dumps(run.numbers()))
            bar.update()
    return [made[plan] for plan in plans]


def make(plans: set[Plan], corpus: Corpus, scheduler: str | None = None) -> Iterator[Curves]:
    """The runs as they finish. The longest start first, so that the cores finish together."""
    for is_retry in (False, True):
        if not plans:
            return
        try:
            with _executor(scheduler, len(plans)) as executor:
                ordered = sorted(plans, key=lambda plan: plan.seconds, reverse=True)
                for future in as_completed([executor.submit(_run, p, corpus) for p in ordered]):
                    plans = plans - {(run := future.result()).plan}
                    yield run
        except BrokenExecutor:
            if is_retry:
                raise ValueError("A worker died twice: memory may be short.") from None


def _run(plan: Plan, corpus: Corpus) -> Curves:
    return deque(Trainer(plan, corpus).steps(), maxlen=1)[0]


@contextmanager
def _executor(scheduler: str | None, runs: int) -> Iterator[Executor]:
    if scheduler:
        try:
            from distributed import Client
        except ImportError:
            raise ValueError('A scheduler needs Dask: pip install ".[dask]" in a clone.') from None
        with Client(scheduler, timeout=10) as client:
            yield client.get_executor(pure=False)
        return
    pool = process.pool(min(runs, process.CORES))
    try:
        yield pool
    finally:
        pool.shutdown(kill_workers=True)
