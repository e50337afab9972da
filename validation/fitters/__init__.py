"""Ways to get draws for a data set."""
