"""One module for each family, named as in ``conjugate``.

Each has ``swept(setting)``, which gives a prior and the design for ``simulate``. It may also have
``published()``, the textbook cases; ``SIZES``, the sweep's sample sizes; and
``identities(prior, data, posterior)``, pairs that must be equal, by the name of the property.
"""
