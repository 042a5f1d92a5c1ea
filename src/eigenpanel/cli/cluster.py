"""The Dask cluster that `--scheduler` names."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from itertools import pairwise
from typing import Any, TypeVar

from eigenpanel.errors import InputError, printable

T = TypeVar("T")

_WAIT_SECONDS = 10.0
_LONGEST_RUN = 64  # stretches of a file, each run of which also reads the stretch before it


class Cluster:
    def __init__(self, address: str) -> None:
        try:
            from distributed import Client
        except ImportError:
            raise InputError("--scheduler needs Dask: pip install 'eigenpanel[dask]'.") from None
        try:
            self._client = Client(address, timeout=_WAIT_SECONDS, set_as_default=False)
        except (OSError, ValueError, TypeError) as error:
            raise InputError(
                f"No Dask scheduler answers at {address} ({printable(error)}). Give an address "
                "such as tcp://host:8786."
            ) from None
        try:
            self._client.wait_for_workers(1, timeout=_WAIT_SECONDS)
        except TimeoutError:
            self.close()
            raise InputError(f"The cluster at {address} has no workers. Start some.") from None

    def close(self) -> None:
        self._client.close()

    def runs(self, stretches: range) -> list[range]:
        """Consecutive shares of the work, at least two for each thread."""
        threads, n = sum(self._client.nthreads().values()), len(stretches)
        count = min(n, max(2 * threads, n // _LONGEST_RUN, 1))
        return [stretches[a:b] for a, b in pairwise(n * i // count for i in range(count + 1))]

    def map(
        self, task: Callable[[Any, Any], T], shared: object, jobs: Sequence[Any]
    ) -> Iterator[T]:
        """`task(shared, job)` of each job, in order. The cluster repeats those of a lost worker."""
        from distributed import KilledWorker

        once = self._client.submit(_Call(_same, shared), pure=False)
        futures = deque(
            self._client.submit(_Call(task, job), once, pure=False, priority=-i)
            for i, job in enumerate(jobs)
        )
        try:
            while futures:
                yield futures.popleft().result()
        except (KilledWorker, CancelledError, ImportError, OSError) as error:
            raise InputError(
                f"The cluster could not finish ({printable(error)}). Its workers need this "
                "version of eigenpanel, and about 1 GB of memory for each thread."
            ) from None


class _Call:
    """Opaque to Dask, which would otherwise take the last argument apart."""

    def __init__(self, function: Callable[..., Any], last: object) -> None:
        self.function, self.last = function, last

    def __call__(self, *first: object) -> Any:
        return self.function(*first, self.last)


def _same(value: T) -> T:
    return value
