"""Simulation-based calibration: is the truth ranked uniformly among the posterior draws?"""
