"""Generating a dataset: hand out what is missing, and store what comes back."""

import itertools
import os
import shutil
import time
from collections.abc import Generator, Iterator
from concurrent.futures import FIRST_COMPLETED, Executor, Future, ThreadPoolExecutor, wait
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from hls_ros.errors import HlsError
from hls_ros.io.files import write_files
from hls_ros.sim.dataset.contact_sheet import CONTACT_SHEET, contact_sheet
from hls_ros.sim.dataset.folder import claimed, sample_path, stored_samples
from hls_ros.sim.dataset.rendering import Batch, close_stages, render_batch
from hls_ros.sim.dataset.settings import DatasetSettings, Recipe
from hls_ros.sim.gazebo.installation import find_gazebo

_BATCH = 16
_MOST_SERVERS = 8
_SAVE_EVERY = 60  # seconds between updates of the manifest
_BYTES_PER_PIXEL = {"jpg": 0.095, "png": 0.12}  # of a whole sample; a little above the mean
_BLOCKS = 8192  # bytes by which a sample's three files are rounded up on disk


@dataclass(frozen=True)
class Progress:
    done: int
    count: int
    rejected: int
    bytes_needed: int  # for the samples that are left
    seconds_left: float | None = None
    newest: Path | None = None  # the image of the sample stored last

    def __str__(self) -> str:
        left = "" if self.seconds_left is None else f"{self.seconds_left / 60:.0f} min and "
        left += f"{self.bytes_needed / 1e6:,.0f} MB"
        return f"{self.done:,} of {self.count:,} samples, {left} to go"


def generate(folder: Path, settings: DatasetSettings) -> Generator[Progress, None, None]:
    """Yields at the start and after each batch. Closing it early stops the work and loses none."""
    recipe = settings.recipe
    each = round(recipe.width * recipe.height * _BYTES_PER_PIXEL[recipe.image_format]) + _BLOCKS
    if not settings.dask:
        find_gazebo()
    with claimed(folder, recipe) as manifest:
        stored = stored_samples(folder, recipe)
        left = at_start = int((~stored).sum())
        _require_space(folder, left * each)
        manifest.write(folder, stored)
        yield Progress(recipe.count - left, recipe.count, manifest.rejected, left * each)
        earlier, started = manifest.seconds, time.monotonic()
        saved = started
        try:
            with closing(_render(np.flatnonzero(~stored), settings)) as batches:
                for indices, batch in batches:
                    manifest.rejected += batch.rejected
                    for index, files in zip(indices, batch.samples, strict=True):
                        write_files({folder / path: content for path, content in files.items()})
                        stored[index], left = True, left - 1
                    now = time.monotonic()
                    manifest.seconds = earlier + now - started
                    if now - saved > _SAVE_EVERY:
                        manifest.write(folder, stored)
                        saved = now
                    yield Progress(
                        recipe.count - left,
                        recipe.count,
                        manifest.rejected,
                        left * each,
                        left * (now - started) / (at_start - left),
                        folder / sample_path(indices[-1], recipe),
                    )
            write_files({folder / CONTACT_SHEET: contact_sheet(folder, recipe)})
        finally:
            manifest.write(folder, stored)


def _require_space(folder: Path, needed: int) -> None:
    if needed > (free := shutil.disk_usage(folder).free):
        raise HlsError(
            f"the samples left need about {needed / 1e6:,.0f} MB, but the disk of {folder} has "
            f"{free / 1e6:,.0f} MB free. Make room and run the same command again"
        )


def _render(
    missing: np.ndarray, settings: DatasetSettings
) -> Generator[tuple[list[int], Batch], None, None]:
    """Only a few batches are ever under way, so that memory stays flat."""
    if not len(missing):
        return
    queue = (missing[at : at + _BATCH].tolist() for at in range(0, len(missing), _BATCH))
    recipe: Recipe = settings.recipe
    pending: dict[Future[Batch], list[int]] = {}
    workers = _cluster(settings.dask) if settings.dask else _servers(settings.workers)
    with workers as (executor, width):
        try:
            while True:
                for indices in itertools.islice(queue, 2 * width - len(pending)):
                    pending[executor.submit(render_batch, recipe, indices)] = indices
                if not pending:
                    return
                for future in wait(pending, return_when=FIRST_COMPLETED).done:
                    yield pending.pop(future), future.result()
        finally:
            for future in pending:
                future.cancel()


@contextmanager
def _servers(count: int) -> Iterator[tuple[Executor, int]]:
    count = count or min(len(os.sched_getaffinity(0)), _MOST_SERVERS)
    try:
        with ThreadPoolExecutor(count) as executor:
            yield executor, count
    finally:
        close_stages()


@contextmanager
def _cluster(address: str) -> Iterator[tuple[Executor, int]]:
    try:
        from distributed import Client
    except ImportError as error:
        raise HlsError("a cluster needs Dask: `./run setup dask`, or the extra `dask`") from error
    try:
        client = Client(address, set_as_default=False)
    except (OSError, ValueError) as error:
        raise HlsError(f"cannot reach a Dask scheduler at {address}: {error}") from error
    with client:
        if not (threads := sum(client.nthreads().values())):
            raise HlsError(f"the Dask scheduler at {address} has no workers")
        try:
            yield client.get_executor(pure=False), threads
        finally:
            client.run(close_stages)
