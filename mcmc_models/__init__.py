"""One PyMC model for each family, and the samplers that run them.

Nothing here sees a sufficient statistic or a closed form: agreement with ``conjugate`` only means
something because the two are independent.
"""
