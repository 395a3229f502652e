"""Runs many tasks of one project, in local processes or on a Dask cluster."""
