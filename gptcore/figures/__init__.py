"""Results in, charts out. `chart.plotly()` is a Plotly figure; `chart.table()` its numbers."""

from gptcore.figures import experiments
from gptcore.figures.architecture import architecture
from gptcore.figures.attention import attended_text, cross_attention, self_attention, translation
from gptcore.figures.attention_lines import attention_lines
from gptcore.figures.caching import key_value_cache
from gptcore.figures.causality import causality, influence
from gptcore.figures.chart import Chart
from gptcore.figures.counts import parameters, tying
from gptcore.figures.debugging import fault_checks, fault_grid, leak_comparison
from gptcore.figures.embeddings import embedding_map, tables
from gptcore.figures.families import families
from gptcore.figures.flow import whole_pass
from gptcore.figures.guesses import guesses_compared
from gptcore.figures.losses import initial_loss, memorised_text, overfit, training
from gptcore.figures.one_weight import one_weight
from gptcore.figures.predictions import generated_text, predictions
from gptcore.figures.reading import logit_lens, token_losses
from gptcore.figures.real_translation import real_translation
from gptcore.figures.scale import scale
from gptcore.figures.shapes import shapes
from gptcore.figures.signals import sharpness, signals
from gptcore.figures.stage_numbers import values
from gptcore.figures.sub_layers import sub_layers
from gptcore.figures.sweeps import sweep
from gptcore.figures.tokens import bits_compared, merge_steps, token_cuts
from gptcore.figures.worked import feed_forward, layer_norm, output_head

__all__ = [
    "Chart", "architecture", "attended_text", "causality", "cross_attention", "families",
    "fault_checks", "fault_grid", "generated_text", "influence", "initial_loss",
    "leak_comparison", "memorised_text", "overfit", "parameters", "predictions",
    "self_attention", "shapes", "training", "translation", "tying", "values",
    "experiments", "sharpness", "signals", "sweep",
    "embedding_map", "feed_forward", "layer_norm", "logit_lens", "one_weight", "output_head",
    "tables", "token_losses", "whole_pass", "attention_lines", "sub_layers",
    "bits_compared", "guesses_compared", "key_value_cache", "merge_steps", "real_translation",
    "scale", "token_cuts",
]  # fmt: skip
