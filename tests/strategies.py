from dataclasses import replace

from hypothesis import strategies as st

from gptcore import GPTConfig
from gptcore.config import choices_of

seeds = st.integers(0, 2**31 - 1)


@st.composite
def configs(draw, widest=256, deepest=8, longest=128):
    """Anything the sidebar can ask for."""
    width = 16 * draw(st.integers(1, widest // 16))
    return GPTConfig(
        d_model=width,
        n_heads=draw(st.sampled_from([h for h in range(1, 17) if width % h == 0])),
        n_layers=draw(st.integers(1, deepest)),
        context=draw(st.integers(8, longest)),
        tie_weights=draw(st.booleans()),
    )


@st.composite
def variants(draw):
    """A small model with any combination of the switches."""
    config = draw(configs(widest=48, deepest=3, longest=24))
    chosen = {name: draw(st.sampled_from(each)) for name, each in choices_of(GPTConfig).items()}
    shared = [None, *(n for n in range(1, config.n_heads) if config.n_heads % n == 0)]
    widths = [None, *(n * config.d_model for n in (1, 3, 8))]
    sizes = {"n_kv_heads": draw(st.sampled_from(shared)), "d_ff": draw(st.sampled_from(widths))}
    return replace(config, **chosen, **sizes)
