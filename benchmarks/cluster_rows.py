"""A Dask cluster on this machine, against the same number of threads."""

import time

import inputs
from graph_rows import axis_error, our_isomap
from harness import Row, Timed


def on_threads(points):
    from lowdim import config_context

    with config_context(n_threads=2):
        return our_isomap(points, n_neighbors=12)


def on_workers(points):
    """The second of two fits, as a cluster is started once for many. This process has 1 thread."""
    from distributed import Client

    from lowdim import config_context

    with (
        Client(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address="127.0.0.1:0",
            scheduler_kwargs={"dashboard": False},
        ) as client,
        config_context(client=client, n_threads=1),
    ):
        our_isomap(points, n_neighbors=12)
        started = time.perf_counter()
        return Timed(our_isomap(points, n_neighbors=12), time.perf_counter() - started)


ROWS = {
    "cluster-isomap": Row(inputs.roll, 30_000, on_workers, {"two threads": on_threads}, axis_error)
}
