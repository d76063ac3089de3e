"""Frozen settings in, one chart out: `views.NextCharacter(k=3).chart()`.

The dashboard's screen, its exports and its notebook code all come from these.
"""

from gptcore.views.architecture import Diagram, Parameters, Scale, Tying
from gptcore.views.attention import AllHeads, AttentionLines, ShadedText
from gptcore.views.causality import EveryEdit, OneEdit
from gptcore.views.cross_attention import (
    Families,
    RandomVectors,
    RealTranslator,
    SubLayers,
    Translate,
)
from gptcore.views.debug import FaultGrid, Leak, Mystery, PlantedFault
from gptcore.views.embeddings import EmbeddingMap, Tables
from gptcore.views.experiments import Runs, Sharpness, Signals
from gptcore.views.flow import Flow, LogitLens, OneLogit, OneNorm, OneUnit, OneWeight, TokenLosses
from gptcore.views.learning import MemorisedText, Overfit, Training
from gptcore.views.model_settings import ModelSettings
from gptcore.views.predictions import Cache, Generate, InitialLoss, NextCharacter, StepByStep
from gptcore.views.shapes import BlockShapes, Shapes, Values
from gptcore.views.sweep import Sweep
from gptcore.views.tokens import CharactersOrPieces, Merges, TokenCuts
from gptcore.views.view import View
from gptcore.views.weights import Weights

__all__ = [
    "AllHeads", "BlockShapes", "Diagram", "EveryEdit", "Families", "FaultGrid", "Generate",
    "InitialLoss", "Leak", "MemorisedText", "ModelSettings", "Mystery", "NextCharacter", "OneEdit",
    "Overfit", "Parameters", "PlantedFault", "RandomVectors", "ShadedText", "Shapes", "StepByStep",
    "Training", "Translate", "Tying", "Values", "View", "Weights",
    "Runs", "Sharpness", "Signals", "Sweep",
    "EmbeddingMap", "Flow", "LogitLens", "OneLogit", "OneNorm", "OneUnit", "OneWeight", "Tables",
    "TokenLosses", "AttentionLines", "SubLayers",
    "Cache", "CharactersOrPieces", "Merges", "RealTranslator", "Scale", "TokenCuts",
]  # fmt: skip
