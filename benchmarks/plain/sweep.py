"""A sweep as an ordinary PyTorch loop on default threads: width, layers, steps, then the seeds."""

import sys

import torch

from benchmarks.plain.model import PlainGPT, load_text

train, validation = load_text()[1:]
width, depths, steps, seeds = sys.argv[1:]
windows = validation.unfold(0, 65, 64)

for seed in range(int(seeds)):
    for layers in map(int, depths.split(",")):
        torch.manual_seed(seed)
        model, rng = PlainGPT(int(width), 4, layers), torch.Generator().manual_seed(seed)
        optimizer = torch.optim.AdamW(model.parameters(), lr=3e-3)
        for _ in range(int(steps)):
            rows = train[torch.randint(len(train) - 65, (16, 1), generator=rng) + torch.arange(65)]
            loss = model.loss(rows[:, :-1], rows[:, 1:])
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
        with torch.no_grad():
            total = sum(len(w) * model.loss(w[:, :-1], w[:, 1:]).item() for w in windows.split(16))
        print(total / len(windows))
