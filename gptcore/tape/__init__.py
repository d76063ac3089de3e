"""What a model that we did not write computes, read from one forward pass and not from its code."""

from gptcore.tape.attention import Attending, attention_in
from gptcore.tape.places import Place, Places, around
from gptcore.tape.steps import Step, Tape, record

__all__ = ["Attending", "Place", "Places", "Step", "Tape", "around", "attention_in", "record"]
