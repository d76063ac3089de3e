"""Ratios against plain baselines, measured side by side. Run `python -m benchmarks`."""
