"""Each family as the textbook states it.

A module has ``prior`` and ``likelihood``, and ``reference_prior`` where there is one. Their
arguments are filled by name, from the hyperparameters, the data and the prior's variables.
"""
