"""Posteriors with no closed form, which the suite still holds samplers against.

Each comes down to two dimensions, where a grid is as good as exact.
"""
