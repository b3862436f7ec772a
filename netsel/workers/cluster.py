"""Run tasks on dask.distributed. Tasks and results travel as bytes, so no disk is shared."""

from collections.abc import Generator, Mapping
from concurrent.futures import CancelledError

from netsel.workers.pool import WorkerPool, pack
from netsel.workers.task import Attempt, Task
from netsel_bridge.errors import InputError, NetselError

_CONNECT_TIMEOUT_S = 10
# Used inside a Dask worker: a process for each of its threads, which ends when it does.
_POOL = WorkerPool()


def run_on_cluster(
    tasks: Mapping[str, Task], address: str
) -> Generator[tuple[str, Attempt], None, None]:
    """Yield each key and its attempt as it ends. Closing the generator stops the rest."""
    try:
        import distributed
    except ImportError:
        raise NetselError("--scheduler needs Dask: install netsel with its `dask` extra") from None

    requests = [pack(key, task) for key, task in tasks.items()]
    try:
        distributed.comm.get_address_host(address)  # a Client hangs on a malformed address
        client = distributed.Client(address, timeout=_CONNECT_TIMEOUT_S, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot reach a Dask scheduler at {address}: {error}") from error
    with client:
        # Not pure: the scheduler must not answer a retry with the failure that it remembers.
        keys = dict(zip(client.map(_run, requests, key="netsel", pure=False), tasks, strict=True))
        for future in distributed.as_completed(keys, loop=client.loop):
            try:
                outcome = future.result()
            except CancelledError as error:
                raise NetselError(
                    f"lost the Dask scheduler at {address}; finished runs are kept, "
                    "so the same command resumes"
                ) from error
            except Exception as error:
                outcome = Attempt(f"Dask could not run the task: {type(error).__name__}: {error}")
            yield keys.pop(future), outcome
            future.release()


def _run(request: bytes) -> Attempt:
    """Run a task in a process of its own, as Dask can neither stop nor isolate a thread."""
    from distributed import get_worker

    worker = get_worker()
    state = worker.state.tasks[worker.get_current_task()]
    return _POOL.run(request, cancelled=lambda: state.state == "cancelled")
