"""Long runs of independent tasks: all cores, a Dask cluster, checkpoints and progress."""
