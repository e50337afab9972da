"""Questions about a prior, each written once against what a family declares."""
