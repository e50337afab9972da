"""Plant faults, and show that the checks catch them and leave right runs alone."""
