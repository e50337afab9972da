"""The study of a PyMC or Bambi model, which refits data simulated at chosen true values."""
