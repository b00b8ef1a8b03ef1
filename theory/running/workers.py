"""How many threads a run uses, and where joblib sends work: to this machine's cores, or a Dask cluster."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager

from theory.errors import InputError


def cores(jobs: int | None) -> int:
    """Return how many cores a run may use: those that this process is allowed, or `jobs` if that is fewer."""
    if jobs == 1:
        return 1
    from joblib import cpu_count

    return min(jobs, cpu_count()) if jobs and jobs > 0 else cpu_count()


def one_thread_for_matrices() -> AbstractContextManager[object]:
    """Threads of BLAS would take cores from the run, and make a sum's last bit depend on their number."""
    from threadpoolctl import threadpool_limits

    return threadpool_limits(1, "blas")


@contextmanager
def workers(jobs: int | None = None, scheduler: str | None = None) -> Iterator[None]:
    """Within the block, run on `jobs` threads (by default one a core), or on the scheduler's workers."""
    from joblib import parallel_config

    if jobs is not None and jobs < 1 and jobs != -1:
        raise InputError(f"Cannot run on {jobs} cores.", "Give --jobs 1 or more, or leave it out for all.")
    if scheduler is None:
        with parallel_config(backend="threading", n_jobs=jobs or -1):
            yield
        return
    try:
        from distributed import Client
    except ImportError:
        raise InputError(
            "--scheduler needs Dask.", 'In the checkout, run: pip install ".[cluster]"'
        ) from None
    try:
        client = Client(scheduler, timeout=10)
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler answers at {scheduler}.",
            "Start one with `dask scheduler`, and give its address.",
        ) from error
    with client, parallel_config(backend="dask", n_jobs=-1):
        yield
