"""The conjugate families, one to a file, and the algebra that several share."""
