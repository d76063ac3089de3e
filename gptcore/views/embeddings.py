"""The model's tables, with their characters as labels."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch

from gptcore import figures
from gptcore.embeddings import mapped
from gptcore.figures import Chart
from gptcore.flow import Numbers
from gptcore.model import GPT
from gptcore.views.cache import remembered
from gptcore.views.model_settings import ModelSettings
from gptcore.views.settings import setting
from gptcore.views.view import View


def _table(gpt: GPT) -> Numbers:
    return gpt.tokens.weight.detach().numpy()


def _by_use(model: ModelSettings) -> list[int]:
    def count() -> list[int]:
        uses = np.bincount(np.asarray(model.text.ids), minlength=len(model.vocabulary))
        return np.argsort(-uses, kind="stable")[:72].tolist()

    return remembered(("by use", model.text.fingerprint), count)


@dataclass(frozen=True)
class EmbeddingMap(View):
    token: str = setting(lambda s: s.token_control("Token", "a common one"))
    title = "Embeddings"

    def figure(self, *runs: Any) -> Chart:
        model, vocabulary = self.model, self.model.vocabulary
        common = _by_use(model)[: 72 if vocabulary.is_characters else 48]
        chosen = next((i for i in common if vocabulary[i].strip().isalpha()), common[0])
        chosen = vocabulary.id_of(self.token) if self.token else chosen
        tables = {model.weights_label: _table(model.gpt)}
        if model.is_trained and not model.is_published:
            start = "Untrained" if model.origin.seed is None else "Before training"
            before = remembered(
                ("first table", model.config, model.seed),
                lambda: _table(GPT(model.config, model.seed)),
                lambda table: table.nbytes,
            )
            tables = {start: before, "After training": _table(model.gpt)}
        maps = {name: mapped(table, chosen, common) for name, table in tables.items()}
        return figures.embedding_map(maps, vocabulary, model.is_trained)


class Tables(View):
    title = "Tables"

    @torch.inference_mode()
    def figure(self, *runs: Any) -> Chart:
        model, gpt = self.model, self.model.gpt
        head = None if model.tied else gpt.head.weight.detach().numpy()
        places = torch.arange(model.config.context)
        positions = gpt.positions(places).numpy() if gpt.positions else None
        tokens, shown = (
            _table(gpt),
            sorted(_by_use(model)[: 72 if model.vocabulary.is_characters else 18]),
        )
        return figures.tables(tokens, head, positions, model.vocabulary, shown)
