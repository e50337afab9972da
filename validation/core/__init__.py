"""What every check shares: the seams, results, seeds, settings and the runner."""
