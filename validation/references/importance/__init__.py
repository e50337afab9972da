"""Importance sampling of a model's posterior, on scrambled Sobol points."""
