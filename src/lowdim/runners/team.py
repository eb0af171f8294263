"""The workers of a cluster that a call may use, and what has been sent to them."""

import importlib.metadata
import time
from typing import Any
from weakref import WeakKeyDictionary

from distributed import Client, Future

from lowdim.errors import ClusterError
from lowdim.runners.parcels import Parcel
from lowdim.runners.remote import Shelf

PATIENCE = 5.0
"""Seconds to wait for a scheduler's answer, or for a first worker."""
ROLL_CALL = 1.0
"""Seconds between looks at who has left or joined."""


class WorkerLost(Exception):
    """Whatever the team was sent may have gone with it."""


def client_at(address: str) -> Client:
    try:
        return Client(address, timeout=PATIENCE, set_as_default=False)
    except (OSError, ValueError) as error:
        cause = "" if isinstance(error, OSError) else f" ({error})"
        raise ClusterError(
            f"No Dask scheduler answers at {address}{cause}. Start one with `dask scheduler`, and "
            "give the address that it prints."
        ) from None


class Team:
    """Workers known to run our own version of lowdim. Tasks go to no others."""

    def __init__(self, client: Client) -> None:
        self.client = client
        self.threads: dict[str, int] = {}
        self._memory_limits: dict[str, int | None] = {}
        self._sent: WeakKeyDictionary[Parcel, Future] = WeakKeyDictionary()
        self._shelves: WeakKeyDictionary[Parcel, dict[str, Future]] = WeakKeyDictionary()
        self._keepers: WeakKeyDictionary[Parcel, dict[int, str]] = WeakKeyDictionary()
        self.regroup()

    def regroup(self) -> None:
        """Begin afresh with the workers that are there now."""
        self.dismiss()
        deadline = time.monotonic() + PATIENCE
        self._call_roll()
        while not self.threads:
            if time.monotonic() > deadline:
                address = self.client.scheduler.address
                raise ClusterError(
                    f"The cluster at {address} has no workers. Start some with `dask worker "
                    f"{address}`, or wait for them with client.wait_for_workers."
                )
            time.sleep(0.1)
            self._call_roll()

    @property
    def n_threads(self) -> int:
        return sum(self.threads.values())

    def refresh(self) -> None:
        """Take in new workers, and raise `WorkerLost` if one has gone."""
        if time.monotonic() > self._called + ROLL_CALL:
            self._call_roll()

    def sent(self, parcel: Parcel) -> Future:
        """It leaves this machine once; the workers fetch it from each other."""
        if parcel not in self._sent:
            try:
                self._sent[parcel] = self.client.scatter(
                    parcel, list(self.threads), hash=False, timeout=PATIENCE
                )
            except OSError:
                raise WorkerLost from None
        return self._sent[parcel]

    def shelf(self, recipe: Parcel, worker: str) -> Future:
        shelves = self._shelves.setdefault(recipe, {})
        if worker not in shelves:
            limit = self._memory_limits[worker]
            shelves[worker] = self.submit(worker, Shelf, self.sent(recipe), limit)
        return shelves[worker]

    def keepers(self, recipe: Parcel) -> dict[int, str]:
        """The worker of each batch whose blocks are kept."""
        return self._keepers.setdefault(recipe, {})

    def submit(self, worker: str, function: Any, *arguments: Any) -> Future:
        return self.client.submit(function, *arguments, workers=[worker], pure=False)

    def dismiss(self) -> None:
        """Free the workers' memory now, though a traceback may hold the parcels for long."""
        for records in (self.threads, self._keepers, self._shelves, self._sent):
            records.clear()

    def _call_roll(self) -> None:
        present = self._present()
        if not self.threads.keys() <= present.keys():
            raise WorkerLost
        if new := [worker for worker in present if worker not in self.threads]:
            # A function of the standard library, which a worker without lowdim can run too.
            ask = importlib.metadata.version
            versions = self.client.run(ask, "lowdim", workers=new, on_error="return")
            for worker, version in versions.items():
                if isinstance(version, str | ImportError):  # otherwise it has just left
                    _check_version(worker, version)
                    self.threads[worker] = present[worker]["nthreads"]
                    self._memory_limits[worker] = present[worker]["memory_limit"]
        self._called = time.monotonic()

    def _present(self) -> dict[str, Any]:
        is_running = self.client.status == "running"
        if not (about := is_running and self.client.scheduler_info(n_workers=-1)):
            raise ClusterError(
                "The Dask client is closed, or has lost its scheduler. Check that the scheduler "
                "is running, and connect again."
            )
        return about["workers"]


def _check_version(worker: str, theirs: str | ImportError) -> None:
    if theirs != (ours := importlib.metadata.version("lowdim")):
        has = f"lowdim {theirs}" if isinstance(theirs, str) else "no lowdim"
        raise ClusterError(
            f"The worker at {worker} has {has}, but this is lowdim {ours}. Install "
            f"lowdim=={ours} there and restart it."
        )
