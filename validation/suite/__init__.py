"""The suite that ``conjucheck validate`` runs."""
