import os
import signal
import socket
from contextlib import contextmanager, suppress
from itertools import cycle, islice
from typing import get_args

import numpy as np
import pytest

from tuijian.app import build, evaluate, export, running
from tuijian.app.demo import demo_shop
from tuijian.app.operations import export as export_module
from tuijian.core.errors import ClusterError, RequestError
from tuijian.core.runtime import cluster as pool
from tuijian.core.runtime.parallel import map_ranges
from tuijian.core.runtime.progress import watching
from tuijian.core.sparse import top_k
from tuijian.recommend import Recommender
from tuijian.recommend.methods import Method
from tuijian.recommend.methods.blend.signals import sparse_ease
from tuijian.similarity.content import neighbours

distributed = pytest.importorskip("distributed")


def local_cluster(n_workers):
    return distributed.LocalCluster(
        n_workers=n_workers,
        threads_per_worker=1,
        processes=True,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        worker_dashboard_address="127.0.0.1:0",
    )


@pytest.fixture(scope="module")
def cluster():
    cluster = local_cluster(2)
    yield cluster
    cluster.wait_for_workers(2, timeout=120)
    # Some releases of distributed may never finish closing once a killed worker has restarted.
    with suppress(TimeoutError):
        cluster.close(timeout=30)


@pytest.fixture
def on_cluster(cluster, monkeypatch):
    """Give settings that name the cluster, with ranges so short that a small shop has many."""
    monkeypatch.setattr(neighbours, "ROWS_PER_TASK", 16)
    monkeypatch.setattr(sparse_ease, "ROWS_PER_TASK", 64)
    monkeypatch.setattr(top_k, "ROWS_PER_TASK", 64)
    monkeypatch.setattr(export_module, "ROWS_PER_TASK", 20)
    monkeypatch.setattr(pool, "RANGES_PER_WAVE", 4)
    return {"run": {"scheduler": cluster.scheduler_address}}


@pytest.fixture
def sent(monkeypatch):
    """Every task that goes to the cluster."""
    tasks, send = [], pool.Cluster._send
    monkeypatch.setattr(pool.Cluster, "_send", lambda self, t: tasks.append(t) or send(self, t))
    return tasks


def test_ranges_run_in_other_processes_and_return_in_order(on_cluster):
    rows = np.arange(100)
    with running(on_cluster):
        parts = list(
            map_ranges(lambda a, b: (os.getpid(), rows[a:b]), 100, 3, "Counting", distribute=True)
        )
    assert np.concatenate([part for _, part in parts]).tolist() == list(range(100))
    assert os.getpid() not in {pid for pid, _ in parts}


def test_a_build_is_identical(on_cluster, small_shop, tmp_path, contents_of, sent):
    build(**small_shop, out=tmp_path / "here")
    build(**small_shop, out=tmp_path / "there", config=on_cluster)
    assert len(sent) >= 4
    assert contents_of(tmp_path / "here") == contents_of(tmp_path / "there")


def test_an_evaluation_is_identical(on_cluster, sent):
    items, events, _ = demo_shop()
    asked = {"items": items, "protocol": "halves", "methods": ["blend", "direct"]}
    quick = {"recommend": {"blend": {"learn": False}}}
    here, there = (evaluate(events, config=c, **asked) for c in (quick, quick | on_cluster))
    assert here == there
    assert len(sent) >= 4


def test_the_option_reaches_an_export(on_cluster, model_folder, command, sent):
    everything = "similar", model_folder, "--all"
    there = command(*everything, "--scheduler", on_cluster["run"]["scheduler"])
    assert len(sent) == 1
    assert there == command(*everything)


@pytest.mark.parametrize("method", get_args(Method))
def test_every_method_makes_the_same_lists_on_a_cluster(on_cluster, model_folder, sent, method):
    shop = Recommender.open(model_folder)
    members = list(islice(cycle(shop.data.customer_ids), 40))
    here = list(shop.recommend_many(members, 3, method=method))
    with running(on_cluster):
        assert list(shop.recommend_many(members, 3, method=method)) == here
    assert len(sent) == 1


def test_a_users_mistake_on_a_worker_keeps_its_message(on_cluster):
    def refuse(start, stop):
        raise RequestError("Give another id.")

    with running(on_cluster), pytest.raises(RequestError, match="Give another id"):
        list(map_ranges(refuse, 4, 1, "Refusing", distribute=True))


def test_a_worker_killed_inside_a_range_loses_nothing(on_cluster, tmp_path):
    def die_once(start, stop):
        if start == 10 and not (tmp_path / "died").exists():
            (tmp_path / "died").touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return start

    with running(on_cluster):
        assert list(map_ranges(die_once, 20, 1, "Counting", distribute=True)) == list(range(20))
    assert (tmp_path / "died").exists()


def test_an_export_is_identical_though_every_worker_is_killed_midway(
    cluster, on_cluster, model_folder, tmp_path
):
    victims = []

    def kill(_):
        if not victims:
            victims.extend(nanny.pid for nanny in cluster.workers.values() if nanny.pid)
            for pid in victims:
                os.kill(pid, signal.SIGKILL)

    export(model_folder, tmp_path / "here.csv")
    with watching(contextmanager(lambda name, total: (yield kill))):
        export(model_folder, tmp_path / "there.csv", config=on_cluster)
    assert victims
    assert (tmp_path / "here.csv").read_bytes() == (tmp_path / "there.csv").read_bytes()


def test_a_cluster_that_stops_midway_is_named(monkeypatch):
    monkeypatch.setattr(pool, "RANGES_PER_WAVE", 1)
    monkeypatch.setattr(pool, "CONNECT_SECONDS", 3)  # The client tries this long to reconnect.
    with local_cluster(1) as lone, running(scheduler=lone.scheduler_address):
        pids = map_ranges(lambda *_: os.getpid(), 9, 1, "Counting", distribute=True)
        assert next(pids) != os.getpid()
        lone.close()
        with pytest.raises(ClusterError, match="cannot do the work"):
            list(pids)


def test_a_scheduler_that_is_not_there_is_named(monkeypatch):
    monkeypatch.setattr(pool, "CONNECT_SECONDS", 0.5)
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{unheard.getsockname()[1]}"
        with pytest.raises(ClusterError, match=address), running(scheduler=address):
            pass
