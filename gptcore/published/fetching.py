"""Getting a model's files, through Hugging Face's cache. No code and no pickle is ever fetched."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import psutil

from gptcore.describe import describe
from gptcore.published.catalogue import OFFERS, TRANSLATOR
from gptcore.published.families import config_of

CONFIG, TOKENIZER, WEIGHTS = "config.json", "tokenizer.json", "model.safetensors"
_INDEX = f"{WEIGHTS}.index.json"


def repository_of(name: str) -> str:
    return OFFERS[name].repository if name in OFFERS else name


def weight_files(folder: Path) -> list[Path]:
    if not (folder / _INDEX).exists():
        return [folder / WEIGHTS]
    names = json.loads((folder / _INDEX).read_text("utf-8"))["weight_map"].values()
    return [folder / Path(name).name for name in sorted(set(names))]


def at_hand(name: str) -> Path | None:
    """Its folder, if all of it has been fetched. This never uses the network."""
    from huggingface_hub import try_to_load_from_cache

    if not isinstance(config := try_to_load_from_cache(repository_of(name), CONFIG), str):
        return None
    folder = Path(config).parent
    return folder if all(f.exists() for f in (folder / TOKENIZER, *weight_files(folder))) else None


def require_room(settings: dict[str, Any]) -> None:
    """Loading holds a file's numbers and their float32 copy at once."""
    config = config_of(settings)
    needed, free = 6 * describe(config).n_parameters, psutil.virtual_memory().available
    if needed > free:
        raise ValueError(
            f"It is too large for this machine: its {describe(config).n_parameters:,} parameters "
            f"need {needed / 1e9:,.1f} GB of memory, and {free / 1e9:.1f} GB is free."
        )


def fetch(name: str, report: Callable[[int], None] | None = None) -> Path:
    """`report` hears of the bytes as they arrive. Without it, the terminal shows a bar."""
    from huggingface_hub import hf_hub_download, list_repo_files
    from tqdm import tqdm

    class Reporting(tqdm):  # type: ignore[misc]
        def __init__(self, *arguments: Any, **options: Any) -> None:
            super().__init__(disable=True)

        def update(self, n: float | None = 1) -> None:
            assert report
            report(int(n or 0))

    repository = repository_of(name)

    def get(file: str) -> Path:
        return Path(hf_hub_download(repository, file, tqdm_class=Reporting if report else None))

    try:
        folder = get(CONFIG).parent
        if repository != TRANSLATOR.repository:
            require_room(json.loads((folder / CONFIG).read_text("utf-8")))
        files = set(list_repo_files(repository))
        if TOKENIZER not in files or not files & {WEIGHTS, _INDEX}:
            raise ValueError(f"It has no {TOKENIZER}, or no weights in safetensors.")
        get(TOKENIZER)
        get(_INDEX if _INDEX in files else WEIGHTS)
        for file in weight_files(folder):
            get(file.name)
    except (
        Exception
    ) as error:  # the hub, its HTTP library and the disk each have errors of their own
        raise ValueError(
            f"{repository} was not fetched. {str(error).strip().splitlines()[0]}"
        ) from error
    return folder
