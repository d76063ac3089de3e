"""Models that must get no finding."""

import math

import torch
from torch import nn
from torch.nn import functional as F
from torch.utils.checkpoint import checkpoint

from gptcore import GPT
from gptcore.config import PRESETS
from tests.zoo.homework import (
    NO_TABLE,
    C,
    FromTorch,
    H,
    HeadByHead,
    Homework,
    MinStyle,
    Mixer,
    NanoStyle,
    OwnNorm,
    T,
    V,
    future,
    rewritten,
    turned,
)  # fmt: skip


def published(family, **settings):
    import transformers

    sizes = {"vocab_size": V, "hidden_size": C, "num_hidden_layers": 2, "num_attention_heads": H}
    sizes |= {"max_position_embeddings": T, "bos_token_id": 0, "eos_token_id": 0}
    config = transformers.AutoConfig.for_model(family, **sizes, **settings)
    return transformers.AutoModelForCausalLM.from_config(config)


def by_einsum(self, q, k, v):
    scores = torch.einsum("bhqd,bhkd->bqkh", q, k) / 4
    weights = scores.masked_fill(future(q.size(2))[..., None], -1e9).softmax(2)
    return torch.einsum("bqkh,bhkd->bhqd", weights, v)


def own_softmax(self, scores):
    powers = scores.exp()
    powers = powers * ~future(scores.size(-1))
    return powers / powers.sum(-1, keepdim=True)


def alibi(self, q, k):
    slopes = 2.0 ** -torch.arange(1, H + 1)[:, None, None]
    return Mixer.score(self, q, k) + slopes * torch.arange(q.size(2))


def window(self, scores):
    return Mixer.hide(self, scores).masked_fill(future(scores.size(-1), 4).T, -math.inf)


def post_norm(self, x):
    x = self.n1(x + self.mix(x))
    return self.n2(x + self.net(x))


def zero_projections(self):
    for layer in self.stack:
        for linear in (layer.mix.wo, layer.net.b, self.out):
            nn.init.zeros_(linear.weight)


def frozen_waves(self):
    angles = torch.arange(T)[:, None] * 1e4 ** -torch.linspace(0, 1, C // 2)
    self.pos = nn.Embedding.from_pretrained(torch.cat((angles.sin(), angles.cos()), 1))


def in_place(self, x):
    change = self.mix(self.n1(x))
    change += x
    out = torch.zeros_like(x)
    out[:] = change + self.net(self.n2(change))
    return out


def own_dropout(self, x):
    x = self.b(F.relu(self.a(x)))
    return x * (torch.rand_like(x) > 0.1) / 0.9 if self.training else x


def only_the_low_ids(self, x):
    return F.pad(Homework.head(self, x), (0, 63), value=torch.finfo(x.dtype).min)


def fused(self, q, k, v):
    return F.scaled_dot_product_attention(q, k, v, dropout_p=0.1 * self.training, is_causal=True)


def checkpointed(self, x):
    for layer in self.stack:
        x = checkpoint(layer, x, use_reentrant=False) if self.training else layer(x)
    return x


CORRECT = {
    "reference": lambda: GPT(PRESETS["Reference"]),
    "Llama style": lambda: GPT(PRESETS["Llama style"]),
    "hand-written": Homework,
    "head by head, with stored maps": rewritten(layer={"mixer": HeadByHead}),
    "einsum": rewritten({"attend": by_einsum}),
    "fused, with dropout": rewritten({"attend": fused}),
    "own softmax and norm": rewritten({"weigh": own_softmax}, layer={"norm": lambda _: OwnNorm()}),
    "own dropout": rewritten(net={"forward": own_dropout}),
    "queries scaled first": rewritten({"score": lambda self, q, k: (q / 4) @ k.mT}),
    "both scaled first": rewritten({"score": lambda self, q, k: (q / 2) @ (k / 2).mT}),
    "post-norm": rewritten(layer={"forward": post_norm}),
    "rotary": rewritten({"score": lambda self, q, k: turned(q) @ turned(k).mT / 4}, **NO_TABLE),
    "ALiBi": rewritten({"score": alibi}, **NO_TABLE),
    "frozen sinusoids": rewritten(finish=frozen_waves),
    "sliding window": rewritten({"hide": window}),
    "zero-initialised projections": rewritten(finish=zero_projections),
    "in place": rewritten(layer={"forward": in_place}),
    "log-probabilities": rewritten(head=lambda self, x: Homework.head(self, x).log_softmax(-1)),
    "soft-capped": rewritten(head=lambda self, x: 30 * (Homework.head(self, x) / 30).tanh()),
    "masked logits": rewritten(head=only_the_low_ids),
    "checkpointed, with dropout": rewritten({"attend": fused}, body=checkpointed),
    "autocast inside": rewritten(body=torch.autocast("cpu")(Homework.body)),
    "half precision": lambda: Homework().half(),
    "torch's own layers": FromTorch,
    "nanoGPT's habits": NanoStyle,
    "minGPT's habits": rewritten(layers=lambda self: nn.ModuleList([MinStyle(), MinStyle()])),
    "GPT-2": lambda: published("gpt2"),
    "Llama": lambda: published("llama", intermediate_size=128, num_key_value_heads=2),
    "Mixtral": lambda: published("mixtral", intermediate_size=64, num_key_value_heads=2),
}
