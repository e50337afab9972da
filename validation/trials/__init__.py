"""Trials and A/B tests: priors from history, claims that compare arms, and plans."""
