"""Turn any PyMC model into functions that are compiled once, with data that can be swapped."""
