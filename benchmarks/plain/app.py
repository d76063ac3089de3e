"""A plain Streamlit port: default settings, the model rebuilt on each rerun, Plotly Express.

`?page=` picks the view. Each draws one chart, titled with its settings so a timer can see it.
"""

import plotly.express as px
import streamlit as st
import torch

from benchmarks.plain.model import PlainGPT, batch, load_text, overfit

characters, train, _ = st.cache_resource(load_text)()
width = st.sidebar.slider("Width", 16, 256, 64, 16)
layers = st.sidebar.slider("Layers", 1, 8, 3)
context = st.sidebar.slider("Context", 8, 128, 64)
torch.manual_seed(0)
model = PlainGPT(width, 4, layers, context)
x, y = batch(train, 4, context, seed=0)
page = st.query_params.get("page", "predictions")

with torch.set_grad_enabled(page == "overfit"):
    if page == "model":
        sizes = {n: sum(p.numel() for p in m.parameters()) for n, m in model.named_children()}
        figure = px.bar(x=list(sizes), y=list(sizes.values()))
    elif page == "shapes":
        stages = {"ids": x, "stream": model.embed(x), "logits": model(x)}
        figure = px.bar(
            x=[f"{n} {tuple(t.shape)}" for n, t in stages.items()],
            y=[t.numel() for t in stages.values()],
        )
    elif page in ("causality", "debug"):
        edited = x[:1].clone()
        edited[0, context * 5 // 8] = (edited[0, context * 5 // 8] + 1) % 65
        causal = page == "causality"
        figure = px.bar(y=(model(edited, causal) - model(x[:1], causal)).abs().amax(-1)[0].tolist())
    elif page == "overfit":
        figure = px.line(y=overfit(model, *batch(train, 8, context, seed=1)), log_y=True)
    elif page == "train":
        figure = px.scatter(x=[0], y=[model.loss(x, y).item()])
    elif page == "attention":
        q, k, _ = model.get_submodule("layers.0").heads_of(model.embed(x[:1, :24]))  # type: ignore[operator]
        scores = q[0, 0] @ k[0, 0].T / q.size(-1) ** 0.5
        figure = px.imshow(
            (scores + torch.full_like(scores, -torch.inf).triu(1)).softmax(-1).numpy()
        )
    elif page == "cross-attention":
        source, target = torch.randn(10, width), torch.randn(7, width)
        figure = px.imshow(torch.nn.MultiheadAttention(width, 4)(target, source, source)[1].numpy())
    else:
        top = model(x[:1])[0, min(10, context - 1)].softmax(-1).topk(10)
        figure = px.bar(
            x=[repr(characters[i]) for i in top.indices.tolist()], y=top.values.tolist()
        )

st.plotly_chart(figure.update_layout(title=f"width {width}, layers {layers}, context {context},"))
