"""Pass, fail or inconclusive: a model's density and a sampler's draws against a reference."""
