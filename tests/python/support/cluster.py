"""A cluster of two worker processes on the loopback address, and tables that are spread over it."""

from contextlib import contextmanager
from itertools import pairwise

import dask
import dask.dataframe as dd
import distributed


@contextmanager
def started():
    with (
        # This long after a worker dies, a LocalCluster gives it up for good if it is not there. By
        # default that is 15 s after one test kills it, which may be just as another restarts it.
        dask.config.set({"distributed.deploy.lost-worker-timeout": "1h"}),
        distributed.LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
            memory_limit=None,
            silence_logs=60,
        ) as cluster,
        distributed.Client(cluster) as client,
    ):
        yield client


def partitioned(table, cuts):
    parts = [dask.delayed(table.iloc[a:b]) for a, b in pairwise(cuts)]
    with dask.config.set({"dataframe.convert-string": False}):
        return dd.from_delayed(parts, table.iloc[:0], verify_meta=False)
