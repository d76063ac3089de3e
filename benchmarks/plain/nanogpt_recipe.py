"""The CPU recipe in nanoGPT's README, rebuilt from its published settings.

Its periodic evaluations and checkpoints are left out, which favours it.
"""

import math
import time

import torch

from benchmarks.plain.model import PlainGPT, batch, load_text

STEPS, WARM_UP, HIGH, LOW = 2000, 100, 1e-3, 1e-4


def learning_rate(step: int) -> float:
    if step < WARM_UP:
        return HIGH * (step + 1) / (WARM_UP + 1)
    return LOW + (HIGH - LOW) * (1 + math.cos(math.pi * (step - WARM_UP) / (STEPS - WARM_UP))) / 2


def main() -> None:
    _, train, val = load_text()
    began = time.perf_counter()
    torch.manual_seed(1337)
    model = PlainGPT(width=128, heads=4, layers=4, context=64, bias=False)
    model.head.weight = model.tokens.weight
    for name, parameter in model.named_parameters():
        if parameter.ndim == 2:
            into_stream = name.endswith(("out.weight", "down.weight"))
            torch.nn.init.normal_(parameter, std=0.02 / math.sqrt(8 if into_stream else 1))
    groups = [
        {"params": [p for p in model.parameters() if p.ndim == rank], "weight_decay": decay}
        for rank, decay in ((2, 0.1), (1, 0.0))
    ]
    optimizer = torch.optim.AdamW(groups, betas=(0.9, 0.99))
    for step in range(STEPS):
        for group in optimizer.param_groups:
            group["lr"] = learning_rate(step)
        optimizer.zero_grad()
        model.loss(*batch(train, 12, 64, seed=step)).backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimizer.step()

    windows = val.unfold(0, 65, 64)
    with torch.no_grad():
        total = sum(model.loss(w[:, :-1], w[:, 1:]).item() * len(w) for w in windows.split(32))
    print(f"Validation loss {total / len(windows):.3f} after {time.perf_counter() - began:.1f} s.")


if __name__ == "__main__":
    main()
