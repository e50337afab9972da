"""Turn any PyMC model into functions that are compiled once, with data that can be swapped."""

from mcmc_models.imports import import_quietly

# All work on a model goes on to load these.
import_quietly("arviz_base")
import_quietly("joblib")
