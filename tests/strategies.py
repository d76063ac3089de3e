from hypothesis import strategies as st

from gptcore import GPTConfig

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
