"""Work on a dask.distributed cluster, whose machines need Tapeline and nothing of the host's disk."""
