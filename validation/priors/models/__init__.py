"""The prior check of a PyMC or Bambi model: answers by reweighting its draws, or by refitting."""
