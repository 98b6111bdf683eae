"""Hands the jobs to Ray, which places them and retries those whose worker is lost."""

import contextlib
import logging
import os
import site
import tempfile
from collections.abc import Generator, Iterator
from concurrent.futures import as_completed, wait
from pathlib import Path
from typing import Any

from .. import Report
from .jobs import Job

RETRIES = 3
# Seconds that cancelled jobs get to stop before their work is removed.
PATIENCE = 10


@contextlib.contextmanager
def private_environment() -> Iterator[None]:
    """Keeps a Ray that is imported and started inside to this machine."""
    before = dict(os.environ)
    with tempfile.TemporaryDirectory() as home:
        # Without this file Ray asks the clouds' metadata services where it runs, even with usage
        # reporting off.
        Path(home, "ray_bootstrap_config.yaml").write_text("{}")
        os.environ.update(
            PYTHONUSERBASE=site.getuserbase(),
            HOME=home,
            RAY_USAGE_STATS_ENABLED="0",
            # Or it would report that reporting is off.
            RAY_USAGE_STATS_REPORT_URL="",
            # On Linux too, this makes the node's address the loopback one.
            RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0",
        )
        try:
            yield
        finally:
            os.environ.clear()
            os.environ.update(before)


@contextlib.contextmanager
def connect(address: str | None, workers: int | None, threads: int) -> Iterator[None]:
    """Joins the cluster at `address`, or starts a local one."""
    with contextlib.ExitStack() as stack:
        local: dict[str, Any] = {}
        if not address:
            stack.enter_context(private_environment())
            cpus = workers and workers * threads
            # Only reports pass through the object store.
            local = {"num_cpus": cpus, "include_dashboard": False, "object_store_memory": 80 << 20}
        import ray

        stack.callback(ray.shutdown)
        ray.init(address or "local", logging_level=logging.ERROR, log_to_driver=False, **local)
        # A cluster may yet grow, but here the jobs would wait forever.
        if local and ray.cluster_resources()["CPU"] < threads:
            raise ValueError(f"--threads {threads} is more than this machine has CPUs")
        yield


def attempt(job: Job, options: dict[str, Any]) -> Report | str | None:
    try:
        return job.run(options)
    except (OSError, ValueError) as error:
        return str(error)


def run(
    jobs: list[Job], options: dict[str, Any], cpus: int
) -> Generator[tuple[Job, Report | str | None], None, None]:
    """Each job as it ends, with what it gave or why it failed. Closing this cancels the rest."""
    import ray

    task = ray.remote(attempt).options(num_cpus=cpus, max_retries=RETRIES)
    started = [(task.remote(job, options), job) for job in jobs]
    pending = {ref.future(): (ref, job) for ref, job in started}
    try:
        for future in as_completed(list(pending)):
            _, job = pending.pop(future)
            error = future.exception()
            job.clean()
            yield job, f"{type(error).__name__}: {error}" if error else future.result()
    finally:
        for ref, _ in pending.values():
            ray.cancel(ref, force=True)
        wait(pending, PATIENCE)
        for _, job in pending.values():
            job.clean()
