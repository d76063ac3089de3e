"""A plain Streamlit port: the model rebuilt on each rerun, and Plotly Express.

`?page=` picks the view. Each draws one chart, titled with its settings so a timer can see it.
"""

import plotly.express as px
import streamlit as st
import torch

from benchmarks.plain.model import PlainGPT, batch, load_text

characters, train, _ = st.cache_resource(load_text)()
link = st.query_params
width = st.sidebar.slider("Width", 16, 256, int(link.get("width", 64)), 16)
layers = st.sidebar.slider("Layers", 1, 8, int(link.get("layers", 3)))
context = st.sidebar.slider("Context", 8, 128, int(link.get("context", 64)))
torch.manual_seed(0)
model = PlainGPT(width, int(link.get("heads", 4)), layers, context)
x, y = batch(train, 4, context, seed=0)
page = link.get("page", "predictions")

with torch.no_grad():
    if page == "model":
        sizes = {n: sum(p.numel() for p in m.parameters()) for n, m in model.named_children()}
        figure = px.bar(x=list(sizes), y=list(sizes.values()))
    elif page == "shapes":
        stages = {"ids": x, "stream": model.embed(x), "logits": model(x)}
        figure = px.bar(
            x=[f"{n} {tuple(t.shape)}" for n, t in stages.items()],
            y=[t.numel() for t in stages.values()],
        )
    elif page == "causality":
        edited = x[:1].clone()
        edited[0, context * 5 // 8] = (edited[0, context * 5 // 8] + 1) % 65
        figure = px.bar(y=(model(edited) - model(x[:1])).abs().amax(-1)[0].tolist())
    elif page == "attention":
        q, k, _ = model.get_submodule("layers.0").heads_of(model.embed(x[:1, :24]))  # type: ignore[operator]
        scores = q[0, 0] @ k[0, 0].T / q.size(-1) ** 0.5
        figure = px.imshow(
            (scores + torch.full_like(scores, -torch.inf).triu(1)).softmax(-1).numpy()
        )
    else:
        top = model(x[:1])[0, min(10, context - 1)].softmax(-1).topk(10)
        figure = px.bar(
            x=[repr(characters[i]) for i in top.indices.tolist()], y=top.values.tolist()
        )

st.plotly_chart(figure.update_layout(title=f"width {width}, layers {layers}, context {context},"))
