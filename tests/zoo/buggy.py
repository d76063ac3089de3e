"""Models with one bug each: what the finding must say, and the module that it must name."""

import math

import torch
from torch import nn
from torch.nn import functional as F

from tests.zoo.homework import (
    NO_TABLE,
    C,
    FromTorch,
    H,
    Head,
    HeadByHead,
    Homework,
    Layer,
    Mixer,
    OwnNorm,
    T,
    future,
    rewritten,
    turned,
)  # fmt: skip

MIX, NET = "stack.0.mix", "stack.0.net"


def hiding(fill=-math.inf, mask=future):
    return rewritten({"hide": lambda self, s: s.masked_fill(mask(s.size(-1)), fill)})


def scaling(factor):
    return rewritten({"score": lambda self, q, k: q @ k.mT * factor})


def attending(attend):
    return rewritten({"attend": attend})


def wired(forward):
    return rewritten(layer={"forward": forward})


def ending(last):
    return rewritten(head=lambda self, x: last(Homework.head(self, x)))


class OverTime(nn.BatchNorm1d):
    def forward(self, x):
        return super().forward(x.mT).mT


def dropped(self, x):
    x = x + self.mix(self.n1(x))
    x + self.net(self.n2(x))
    return x


def normed_stream(self, x):
    x = self.n1(x)
    x = self.n2(x + self.mix(x))
    return x + self.net(x)


def twice(self, x):
    for layer in self.stack:
        x = x + layer(x)
    return x


def plain_table(self):
    del self.pos.weight
    self.pos.weight = nn.Parameter(torch.randn(T, C)) * 0.02


def all_zero(self):
    for layer in self.stack:
        for weight in layer.net.parameters():
            nn.init.zeros_(weight)


def remembering(self, ids):
    self.calls = getattr(self, "calls", 0) + 1
    return self.tok(ids) + self.pos((torch.arange(ids.size(1)) + self.calls) % T)


class FusedKeysForValues(Mixer):
    def __init__(self):
        nn.Module.__init__(self)
        self.qkv, self.wo = nn.Linear(C, 3 * C), nn.Linear(C, C)

    def forward(self, x):
        q, k, _ = map(self.split, self.qkv(x).chunk(3, -1))
        return self.wo(self.join(self.attend(q, k, k)))


BUGGY = {
    "no mask": (lambda: FromTorch(masked=False), "nothing masks", "stack.layers.0.self_attn"),
    "mask off by one": (hiding(mask=lambda n: future(n, 2)), "off by one", MIX),
    "mask reversed": (hiding(mask=lambda n: future(n).T), "wrong way round", MIX),
    "mask filled with 0": (hiding(0), "filled with a finite number", MIX),
    "mask filled with -30": (hiding(-30), "filled with a finite number", MIX),
    "mask hides the diagonal": (hiding(-1e9, lambda n: future(n, 0)), "hides the diagonal", MIX),
    "rows of -inf": (hiding(mask=lambda n: future(n, 0)), "NaN", MIX),
    "mask after softmax": (
        rewritten({"weigh": lambda self, s: s.softmax(-1).tril()}), "after the softmax", MIX,
    ),
    "softmax over queries": (
        rewritten({"weigh": lambda self, s: self.hide(s).softmax(-2)}), "wrong axis", MIX,
    ),
    "softmax twice": (
        rewritten({"weigh": lambda self, s: self.hide(s.tril().softmax(-1)).softmax(-1)}),
        "softmax twice", MIX,
    ),
    "a head one short": (ending(lambda z: z[..., :-1]), "cannot predict", "out"),
    "heads split by view": (
        rewritten({"split": lambda self, x: x.view(len(x), H, x.size(1), -1)}), "future", MIX,
    ),
    "heads joined by reshape": (
        rewritten({"join": lambda self, x: x.reshape(len(x), -1, C)}), "future", MIX,
    ),
    "batch norm over time": (
        rewritten(layer={"norm": lambda self: OverTime(C)}), "future in training", "stack.0.n1",
    ),
    "layer norm over time": (
        rewritten(layer={"norm": lambda self: OwnNorm(axis=1)}), "future", "stack.0.n1",
    ),
    "batch_first left out": (
        lambda: FromTorch(batch_first=False, masked=False), "affect one another", "self_attn",
    ),
    "positions by batch": (
        rewritten(embed=lambda self, ids: self.tok(ids) + self.pos.weight[: len(ids), None]),
        "place in the batch", "Homework",
    ),
    "positions from the end": (
        rewritten(embed=lambda self, ids: self.tok(ids) + self.pos.weight[-ids.size(1) :]),
        "how long the input is", "Homework",
    ),
    "positions not cut to length": (
        rewritten(embed=lambda self, ids: self.tok(ids) + self.pos.weight), "shorter", "Homework",
    ),
    "no positions": (rewritten(**NO_TABLE), "no position information", MIX),
    "only keys rotated": (
        rewritten({"score": lambda self, q, k: q @ turned(k).mT / 4}, **NO_TABLE), "distance", MIX,
    ),
    "scaled by the width": (scaling(C**-0.5), "scaled by the width", MIX),
    "not scaled": (scaling(1), "not scaled", MIX),
    "scaled twice": (
        attending(lambda _, q, k, v: F.scaled_dot_product_attention(q / 4, k, v, is_causal=True)),
        "not its square root", MIX,
    ),
    "only itself": (
        hiding(mask=lambda n: ~torch.eye(n, dtype=torch.bool)), "never used", MIX,
    ),
    "keys for values": (rewritten(layer={"mixer": FusedKeysForValues}), "part of a layer", "qkv"),
    "queries for keys": (
        attending(lambda self, q, k, v: Mixer.attend(self, q, q, v)), "dropped", f"{MIX}.wk",
    ),
    "one head repeated": (
        rewritten(layer={"mixer": lambda _: HeadByHead(lambda: nn.ModuleList([Head()] * H))}),
        "the same head", f"{MIX}.heads.0",
    ),
    "layers in a list": (rewritten(layers=lambda _: [Layer(), Layer()]), "plain Python", "stack"),
    "one layer repeated": (
        rewritten(layers=lambda self: nn.ModuleList([Layer()] * 2)), "several depths", MIX,
    ),
    "a table that is no parameter": (rewritten(finish=plain_table), "plain tensor", "pos.weight"),
    "a layer made in forward": (
        rewritten(net={"forward": lambda self, x: nn.Linear(C, C)(self.b(self.a(x).relu()))}),
        "does not hold", NET,
    ),
    "a frozen embedding": (
        rewritten(finish=lambda self: self.tok.requires_grad_(False)), "frozen", "tok",
    ),
    "a detached embedding": (
        rewritten(embed=lambda self, ids: Homework.embed(self, ids).detach()), "in use", "tok",
    ),
    "one norm used twice": (
        wired(lambda self, x: (y := x + self.mix(self.n1(x))) + self.net(self.n1(y))),
        "never used", "stack.0.n2",
    ),
    "a dropped branch": (wired(dropped), "result dropped", NET),
    "all zeros": (rewritten(finish=all_zero), "stay equal", NET),
    "fused dropout left on": (
        attending(lambda self, *qkv: F.scaled_dot_product_attention(*qkv, None, 0.1, True)),
        "still on in eval", MIX,
    ),
    "F.dropout left on": (
        rewritten(net={"forward": lambda self, x: F.dropout(self.b(self.a(x).relu()), 0.1)}),
        "still on in eval", NET,
    ),
    "a counter never reset": (rewritten(embed=remembering), "remembers", "Homework"),
    "probabilities": (ending(lambda z: z.softmax(-1)), "probabilities", "Homework"),
    "sigmoid on the logits": (ending(torch.sigmoid), "through an activation", "Homework"),
    "ReLU on the logits": (ending(torch.relu), "through an activation", "Homework"),
    "tied at N(0, 1)": (
        rewritten(finish=lambda self: setattr(self.out, "weight", self.tok.weight)),
        "far above", "out",
    ),
    "softmax in the loss": (
        rewritten(loss=lambda self, z, y: Homework.loss(self, z.softmax(-1), y)),
        "not the mean cross-entropy", "Homework",
    ),
    "targets shifted again": (
        rewritten(loss=lambda self, z, y: Homework.loss(self, z[:, :-1], y[:, 1:])),
        "shifts the targets", "Homework",
    ),
    "no activation": (
        rewritten(net={"forward": lambda self, x: self.b(self.a(x))}), "no activation", NET,
    ),
    "no residual around attention": (
        wired(lambda self, x: (y := self.mix(self.n1(x))) + self.net(self.n2(y))),
        "around attention", MIX,
    ),
    "no residual around the feed-forward": (
        wired(lambda self, x: self.net(self.n2(x + self.mix(self.n1(x))))),
        "around a feed-forward", NET,
    ),
    "residual added twice": (rewritten(body=twice), "added to itself", "Homework"),
    "residual from the norm": (wired(normed_stream), "norms the residual stream", "stack.0"),
    "no final norm": (
        rewritten(finish=lambda self: setattr(self, "last", nn.Identity())), "no final", "out",
    ),
    "norm without its root": (
        rewritten(layer={"norm": lambda self: OwnNorm(power=1)}), "one size", "stack.0.n1",
    ),
}  # fmt: skip
