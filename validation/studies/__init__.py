"""The frequentist behaviour of exact posteriors, by simulation."""

from validation.studies.wrong_models import HeavyTails, Outliers, Overdispersion

__all__ = ["HeavyTails", "Outliers", "Overdispersion"]
