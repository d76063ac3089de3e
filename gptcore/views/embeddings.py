"""The model's tables, with their characters as labels."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch

from gptcore import figures
from gptcore.embeddings import mapped
from gptcore.figures import Chart
from gptcore.figures.embeddings import MOST_LABELS
from gptcore.model import GPT
from gptcore.views.cache import remembered
from gptcore.views.controls import Text
from gptcore.views.model_settings import ModelSettings
from gptcore.views.settings import setting
from gptcore.views.view import View


def _by_use(model: ModelSettings) -> list[int]:
    def count() -> list[int]:
        uses = np.bincount(np.asarray(model.text.ids), minlength=len(model.vocabulary))
        return np.argsort(-uses, kind="stable").tolist()

    return remembered(("by use", model.text.fingerprint), count)


@dataclass(frozen=True)
class EmbeddingMap(View):
    token: str = setting(Text("Character", "commonest letter", most=1, default=""))
    title = "Embeddings"

    def figure(self, *runs: Any) -> Chart:
        model, vocabulary, common = self.model, self.model.vocabulary, _by_use(self.model)
        chosen = next((i for i in common if vocabulary[i].isalpha()), common[0])
        chosen = int(vocabulary.encode(self.token)) if self.token else chosen
        models = {"Untrained": model.gpt}
        if model.is_trained:
            start = "Untrained" if model.origin.seed is None else "Before training"
            models = {start: GPT(model.config, model.seed), "After training": model.gpt}
        maps = {
            name: mapped(m.tokens.weight.detach().numpy(), chosen) for name, m in models.items()
        }
        return figures.embedding_map(maps, vocabulary, chosen, common)


class Tables(View):
    title = "Tables"

    @torch.inference_mode()
    def figure(self, *runs: Any) -> Chart:
        model, gpt = self.model, self.model.gpt
        head = None if model.tied else gpt.head.weight.detach().numpy()
        positions = gpt.positions(torch.arange(model.context)).numpy() if gpt.positions else None
        tokens, shown = gpt.tokens.weight.detach().numpy(), sorted(_by_use(model)[:MOST_LABELS])
        return figures.tables(tokens, head, positions, model.vocabulary, shown)
