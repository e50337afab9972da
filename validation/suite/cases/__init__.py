"""One module for each family, listed in ``validation.core.family_files``.

Each has ``swept(setting)``, which gives a prior and the design for ``simulate``. It may also have
``published()``, the textbook cases; ``SIZES``, the sweep's sample sizes; and
``identities(prior, data, posterior)``, pairs that must be equal, by the name of the property.
"""
