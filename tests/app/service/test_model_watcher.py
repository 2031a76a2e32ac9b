import shutil
import weakref
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from threading import Event

import polars as pl
import pytest

from tuijian.app import forget, rollback, update
from tuijian.app.demo import build_demo
from tuijian.app.service import create_app
from tuijian.core.data.texts import Texts
from tuijian.core.errors import ArtifactError
from tuijian.core.sparse.links import Links
from tuijian.core.storage.artifact import Artifact
from tuijian.live import LiveShop
from tuijian.live.serving import snapshots
from tuijian.recommend import Recommender
from tuijian.recommend.methods import METHODS
from tuijian.recommend.methods.associate import Associate


def retitled(model, title):
    """Give every item the same title, so that an answer shows which version it came from."""
    graph, items = model.graph, model.graph.items
    items = replace(items, columns={**items.columns, "title": Texts.of([title] * len(items))})
    return replace(model, graph=replace(graph, products=replace(graph.products, items=items)))


def first_title(client):
    return client.get("/v1/recommend").json()["items"][0]["title"]


def health(client):
    return client.get("/healthz").json()


def test_swaps_drop_no_request_and_mix_no_versions(copy, shop, connect, eventually):
    Artifact(copy, "model").save(retitled(shop.model, "2"))
    client, done = connect(copy), Event()

    def keep_asking():
        answers = []
        while not done.wait(0.01):
            answers.append(client.get("/v1/recommend?customer=M0042").raise_for_status().json())
        return answers

    with ThreadPoolExecutor() as pool:
        askers = [pool.submit(keep_asking) for _ in range(2)]
        try:
            for version in range(3, 8):
                Artifact(copy, "model").save(retitled(shop.model, str(version)))
                eventually(lambda version=version: health(client)["model"] == version)
        finally:
            done.set()
    answers = [answer for asker in askers for answer in asker.result()]
    assert len({answer["model"] for answer in answers}) > 1
    for answer in answers:
        assert [hit["title"] for hit in answer["items"]] == [str(answer["model"])] * 10


def test_an_earlier_version_is_taken_up_too(copy, shop, connect, eventually):
    Artifact(copy, "model").save(retitled(shop.model, "second"))
    client = connect(copy)
    assert first_title(client) == "second"
    Artifact(copy, "model").switch([1])
    eventually(lambda: health(client)["model"] == 1)
    assert first_title(client) != "second"


def test_a_folder_built_afresh_is_taken_up_though_its_number_is_the_same(
    copy, shop, connect, eventually
):
    client = connect(copy)
    before = first_title(client)
    shutil.rmtree(copy)
    eventually(lambda: health(client)["status"] == "stale")
    assert first_title(client) == before
    assert Artifact(copy, "model").save(retitled(shop.model, "afresh")) == 1
    eventually(lambda: first_title(client) == "afresh")
    assert health(client) == {"status": "ok", "model": 1}


@pytest.mark.parametrize("damage", [lambda data: data[:-9], lambda data: data[:-1] + b"\x7f"])
def test_a_damaged_version_waits_until_it_is_whole(
    copy, connect, eventually, damage, monkeypatch, caplog
):
    monkeypatch.setattr(snapshots, "RETRY_SECONDS", 0.05)
    client, artifact = connect(copy), Artifact(copy, "model")
    before = client.get("/v1/recommend?customer=M0042").json()
    second = shutil.copytree(artifact.path(1), artifact.path(2))
    array = max(second.glob("*.npy"), key=lambda path: path.stat().st_size)
    whole = array.read_bytes()
    array.write_bytes(damage(whole))
    artifact.switch([2])

    eventually(
        lambda: health(client) == {"status": "stale", "model": 1, "problems": ["version_unusable"]}
    )
    assert client.get("/v1/recommend?customer=M0042").json() == before
    assert "tuijian_model_stale 1.0" in client.get("/metrics").text
    assert caplog.text.count("version 2 of this model is damaged") == 1

    array.with_suffix(".part").write_bytes(whole)
    array.with_suffix(".part").replace(array)
    eventually(lambda: health(client) == {"status": "ok", "model": 2})


def test_a_version_that_opens_but_cannot_answer_is_not_taken_up(copy, shop, connect, eventually):
    client = connect(copy)
    too_short = Associate(Links.empty(1, 1))
    Artifact(copy, "model").save(replace(shop.model, prepared={"associate": too_short}))
    opened = Recommender.open(copy)
    with pytest.raises(ValueError, match="dimension"):
        opened.recommend(items=["B001"], method="associate")
    eventually(
        lambda: health(client) == {"status": "stale", "model": 1, "problems": ["version_unusable"]}
    )


def test_a_missing_model_is_an_error_at_the_start(tmp_path):
    with pytest.raises(ArtifactError, match="does not exist"):
        create_app(tmp_path / "model")


def test_a_method_being_prepared_holds_up_no_other(model, connect, monkeypatch):
    client, direct = connect(model), METHODS["direct"]
    begun, may_finish = Event(), Event()

    class Slow:
        @staticmethod
        def prepare(graph, settings):
            begun.set()
            assert may_finish.wait(60)
            return direct.prepare(graph, settings)

    monkeypatch.setitem(METHODS, "direct", Slow)
    # More than the threads that the framework shares among all requests.
    with ThreadPoolExecutor(50) as pool:
        waiting = [pool.submit(client.get, "/v1/recommend?method=direct") for _ in range(50)]
        assert begun.wait(60)
        for path in ("/v1/recommend?customer=M0042", "/v1/similar?item=B001", "/metrics"):
            assert client.get(path).status_code == 200
        assert not any(request.done() for request in waiting)
        may_finish.set()
    assert {request.result().status_code for request in waiting} == {200}


def test_update_rollback_forget_and_build_each_reach_the_service(copy, connect, eventually):
    client = connect(copy)
    best = client.get("/v1/recommend").json()["items"][0]["item_id"]

    def offered():
        return [hit["item_id"] for hit in client.get("/v1/recommend").json()["items"]]

    update(copy, pl.DataFrame({"item_id": [best], "available": ["false"]}))
    eventually(lambda: best not in offered())
    rollback(copy)
    eventually(lambda: best in offered())
    forget(copy, "M0042")
    eventually(lambda: client.get("/v1/recommend?customer=M0042").json()["unknown"] == ["M0042"])
    version = build_demo(copy).version
    eventually(lambda: health(client) == {"status": "ok", "model": version})


def test_a_replaced_version_leaves_memory(copy, shop):
    live = LiveShop.open(copy)
    replaced = weakref.ref(live.current.model.graph)
    Artifact(copy, "model").save(shop.model)
    assert live.version == 2
    assert replaced() is None
