"""The baselines: what a capable programmer would write first, with nothing tuned or slowed."""
