"""midspan.dask on worker processes, which talk over the loopback interface."""

import os
import signal
from pathlib import Path

import dask
import dask.array as da
import ml_dtypes
import numpy as np
import pytest
from distributed import Client, LocalCluster, Scheduler, SchedulerPlugin, wait
from distributed.scheduler import TaskPrefix

import midspan
import midspan.dask
from test_dask import DTYPES, assert_same, composed
from test_dask_statistics import assert_agrees, statistics

pytestmark = pytest.mark.long


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    with (
        dask.config.set({"temporary-directory": str(tmp_path_factory.mktemp("dask"))}),
        LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            # Even with no dashboard, the scheduler serves its health check there.
            scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
            env={"MIDSPAN_NUM_THREADS": "8"},
        ) as cluster,
        Client(cluster) as client,
    ):
        yield client


@pytest.fixture
def moved(client):
    """A function that gives the pickled size of all that workers have fetched from each other."""

    def start(dask_worker):
        import pickle

        from distributed.worker_state_machine import GatherDepSuccessEvent

        dask_worker.fetched, gather = [], type(dask_worker).gather_dep

        async def counting(*args, **options):
            event = await gather(dask_worker, *args, **options)
            if isinstance(event, GatherDepSuccessEvent):
                dask_worker.fetched += [len(pickle.dumps(value)) for value in event.data.values()]
            return event

        dask_worker.gather_dep = counting

    client.run(start)
    return lambda: sum(client.run(lambda dask_worker: sum(dask_worker.fetched)).values())


def test_every_type_crosses_the_wire(client):
    rng = np.random.default_rng(0)
    for dtype in DTYPES:
        x = (100 * rng.random((60, 4))).astype(dtype)
        lazy = da.from_array(x, (25, 4))
        assert_same(midspan.dask.median(lazy), midspan.median(x))
        assert_same(midspan.dask.median(lazy, 0, even="mean"), midspan.median(x, 0, even="mean"))
        if dtype in (ml_dtypes.bfloat16, np.float32, np.int64):
            assert_same(midspan.dask.pdist(lazy, chunks=500), midspan.pdist(x))
            assert_same(midspan.dask.pdist_median(lazy, 1), composed(x, 1))


@pytest.mark.parametrize("axis", [None, 0, (0, 2)])
def test_the_other_statistics(client, axis):
    x = np.random.default_rng(6).standard_normal((40, 30, 50), np.float32)
    holed = np.where(x > 1, np.nan, x)
    for name, options in statistics([0.9, 0.25]):
        values = holed if name.startswith("nan") else x
        assert_agrees(name, da.from_array(values, (15, 30, 30)), values, axis=axis, **options)


def in_six_chunks(client, x):
    parts = np.split(x, 6)
    # Neighbours share a worker, which tempts the scheduler most to move some.
    workers = np.repeat(list(client.nthreads()), 3).tolist()
    futures = [client.scatter(p, w, hash=False) for p, w in zip(parts, workers, strict=True)]
    lazy = da.concatenate([da.from_delayed(f, parts[0].shape, x.dtype) for f in futures]).persist()
    wait(lazy)
    assert all(client.has_what().values())
    return lazy


@pytest.fixture(params=[0.001, 0.1], ids=["quick scans", "slow scans"])
def steady_scheduler(client, monkeypatch, request):
    """Places tasks by fixed times and a fixed bandwidth, not by those of a busy machine."""

    def add_duration(prefix, *_):
        prefix.duration_average = request.param if prefix.name.startswith("midspan-scan") else 0.001

    monkeypatch.setattr(TaskPrefix, "add_duration", add_duration)
    monkeypatch.setattr(TaskPrefix, "add_exec_time", lambda *_: None)
    monkeypatch.setattr(Scheduler, "bandwidth", property(lambda _: 1e8, lambda *_: None))
    # Stealing is the scheduler's own choice, made later and on a timer.
    stealing = client.cluster.scheduler.extensions["stealing"]
    client.cluster.sync(stealing.stop)
    yield
    client.cluster.sync(stealing.start)


@pytest.mark.usefixtures("steady_scheduler")
@pytest.mark.parametrize("order", ["random", "sorted", "ties"])
def test_the_median_moves_no_chunk(client, moved, order):
    x = np.random.default_rng(1).standard_normal(12_000_000)
    x = {"random": np.asarray, "sorted": np.sort, "ties": np.round}[order](x)
    expected = midspan.median(x, even="mean")
    # The order of tasks, and so the temptation, changes with the chunks' keys.
    for _ in range(2):
        lazy = in_six_chunks(client, x)
        before = moved()
        assert_same(midspan.dask.median(lazy, even="mean"), expected)
        assert 0 < moved() - before < x.nbytes / 50 < lazy.blocks[0].nbytes


@pytest.mark.usefixtures("steady_scheduler")
def test_quantiles_and_the_mad_move_no_chunk(client, moved):
    x = np.random.default_rng(7).standard_normal(12_000_000)
    x[::7] = np.nan
    lazy = in_six_chunks(client, x)
    for name, options in ("nanquantile", {"q": [0.05, 0.75]}), ("nanmad", {}):
        before = moved()
        assert_agrees(name, lazy, x, **options)
        assert 0 < moved() - before < lazy.blocks[0].nbytes / 4


def test_pdist_median_moves_no_distances(client, moved):
    lazy = da.random.default_rng(2).random((12_000, 200), np.float32, chunks=-1)
    x = lazy.compute(scheduler="sync")
    distances = midspan.pdist(x)
    assert_same(midspan.dask.pdist_median(lazy), midspan.median(distances))
    # The rows reach the second worker, so both took part.
    assert x.nbytes < moved() < x.nbytes + distances.nbytes / 1000


def threads_added_by_a_call():
    """How many threads a call with the default count adds, which is none once the pool exists."""
    tasks = Path("/proc/self/task")
    before = set(tasks.iterdir())
    midspan.pdist(np.ones((2000, 64)))
    return len(set(tasks.iterdir()) - before)


def test_workers_start_no_threads(client):
    x = da.random.default_rng(3).random((3000, 400), chunks=1000)
    dask.compute(midspan.dask.pdist(x).sum(), midspan.dask.median(x, 0), midspan.dask.median(x))
    midspan.dask.pdist_median(x).compute()
    assert set(client.run(threads_added_by_a_call).values()) == {7}


def test_the_process_scheduler():
    x = np.random.default_rng(4).standard_normal((50, 3))
    lazy = da.from_array(x, 20)
    calls = midspan.dask.median(lazy), midspan.dask.pdist_median(lazy), midspan.dask.pdist(lazy)
    results = dask.compute(*calls, scheduler="processes", num_workers=1)
    expected = midspan.median(x), composed(x), midspan.pdist(x)
    assert [a.tobytes() for a in results] == [a.tobytes() for a in expected]


class KillMidway(SchedulerPlugin):
    """Kills the worker that finishes the third scan, whose report is then lost."""

    def __init__(self, pids):
        self.pids, self.finished, self.victim = pids, [], None

    def transition(self, key, start, finish, *args, worker=None, **details):
        is_scan = key[0].startswith("midspan-scan") and "sample" not in key
        if is_scan and (start, finish) == ("processing", "memory"):
            self.finished.append(key)
            if len(self.finished) == 3:
                self.victim = worker
                os.kill(self.pids[worker], signal.SIGKILL)


@pytest.mark.parametrize("name", ["median", "pdist_median"])
def test_a_worker_dies_midway(client, name):
    shape = (40_000, 200) if name == "median" else (6000, 1200)
    x = da.random.default_rng(5).random(shape, np.float32, chunks=(shape[0] // 12, -1))
    values = x.compute(scheduler="sync")
    expected = midspan.median(values) if name == "median" else composed(values)
    plugin = KillMidway(client.run(os.getpid))
    client.cluster.scheduler.add_plugin(plugin, name="kill")
    try:
        assert_same(getattr(midspan.dask, name)(x), expected)
    finally:
        client.cluster.scheduler.remove_plugin("kill")
    assert plugin.victim in plugin.pids
    assert plugin.victim not in client.nthreads()
    # In the first round, a finished scan was lost and done again, and others had yet to finish.
    first_round = [key for key in plugin.finished if key[0] == plugin.finished[0][0]]
    assert first_round.count(plugin.finished[2]) == 2
    assert set(first_round[3:]) - set(first_round[:3])
    client.wait_for_workers(2, timeout=60)


def test_cdist_and_nearest_move_blocks_of_rows(client):
    x = np.random.default_rng(0).integers(0, 4, (300, 8)).astype(np.float32)
    a, b = da.from_array(x[:100], (40, 8)), da.from_array(x, (90, 5))
    assert_same(midspan.dask.cdist(a, b, "cityblock"), midspan.cdist(x[:100], x, 1))
    assert_same(midspan.dask.cdist(b, p=1), midspan.cdist(x, p=1))
    assert_same(midspan.dask.pdist_median(b, "cosine"), midspan.pdist_median(x, "cosine"))
    for lazy, sets in ((a, b), (x[:100], x)), ((b, None), (x, None)):
        found = dask.compute(*midspan.dask.nearest(*lazy, 5, metric="hamming"))
        np.testing.assert_equal(found, midspan.nearest(*sets, 5, metric="hamming"))
