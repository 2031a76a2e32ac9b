"""Costly requests run apart from ordinary ones."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from threading import Event, Semaphore

import pytest
from fastapi import HTTPException

from tuijian.app.service import routes
from tuijian.app.service.group_commit import LONGEST_SHORT_BATCH, GroupCommit
from tuijian.app.service.lanes import MAX_QUEUED, Lane, Lanes

ORDINARY = [
    "recommend?customer=M0042",
    "recommend?customer=M0042&offset=10&variety=0.3",
    "recommend?search=密室",
    "similar?item=B001&offset=10",
    "shelves?placement=home&customer=M0042&preview=true",
]
VIEW = {"event": "view", "item_id": "B001"}


@pytest.mark.parametrize(
    ("route", "body"),
    [
        ("recommend", {"offset": 1000, "variety": 1}),
        ("recommend", {"k": 200, "breakdown": True}),
        ("recommend", {"items": ["B001"] * 1000}),
        ("recommend", {"deny": ["B001"] * 50_000}),
        ("recommend", {"search": "密 室 " * 50}),
        ("recommend", {"attributes": {"occupation": "學生|" * 5_000}}),
        ("similar", {"item": "B001", "offset": 1000, "variety": 1}),
        ("shelves", {"placement": "home", "k": 200, "variety": 1}),
        ("events", {"events": [{"event": "view"}] * 10_000}),
        ("events", {"events": [VIEW] * 10_000}),
        ("items", {"items": [{"item_id": "B090", "stock": 1}] * 10_000}),
    ],
)
def test_ordinary_requests_pass_two_costly_ones(connect, copy, monkeypatch, route, body):
    """The costly requests are held on their threads until all the others have been answered."""
    client, run = connect(copy), Lanes.run
    holding, held, release = Event(), Semaphore(0), Event()

    async def run_or_hold(lanes, lane, work):
        if not holding.is_set():
            return await run(lanes, lane, work)
        assert lane is not None, "a costly request ran on the event loop"
        held.release()
        return await run(lanes, lane, lambda: release.wait() and work())

    monkeypatch.setattr(Lanes, "run", run_or_hold)
    holding.set()
    with ThreadPoolExecutor(3) as pool:
        try:
            costly = [pool.submit(client.post, f"/v1/{route}", json=body) for _ in range(2)]
            assert held.acquire(timeout=120) and held.acquire(timeout=120)
            holding.clear()
            for path in ORDINARY:
                assert pool.submit(client.get, f"/v1/{path}").result(120).status_code == 200
            for name, row in (("events", VIEW), ("items", {"item_id": "B090", "stock": 1})):
                sent = pool.submit(client.post, f"/v1/{name}", json={name: [row]})
                assert sent.result(120).status_code == 200
        finally:
            release.set()
    assert {answer.result().status_code for answer in costly} <= {200, 422}


def test_a_full_lane_refuses_only_its_own_kind():
    async def fill():
        lanes, release = Lanes(), Event()
        queued = [
            asyncio.create_task(lanes.run(Lane("blend", 3), release.wait))
            for _ in range(MAX_QUEUED)
        ]
        await asyncio.sleep(0)
        try:
            with pytest.raises(HTTPException, match="429"):
                await lanes.run(Lane("blend", 3), lambda: "costly")
            assert await lanes.run(Lane("blend", 0), lambda: "cheap") == "cheap"
        finally:
            release.set()
        await asyncio.gather(*queued)
        assert await lanes.run(Lane("blend", 3), lambda: "costly") == "costly"

    asyncio.run(fill())


def test_a_bad_batch_is_checked_only_up_to_its_first_bad_row(client):
    refused = client.post("/v1/events", json={"events": [VIEW, *[{"event": "view"}] * 9_999]})
    assert refused.json() == {"detail": "events.1.item_id: Field required."}


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        (dict.fromkeys(map(str, range(routes.MAX_NAMES + 1))), "too many names"),
        ({str(number): [None] * 100 for number in range(100)}, "wrong names or values"),
        ({"author": [[]] * routes.MAX_LISTS}, "lists"),
    ],
)
def test_a_row_with_countless_faults_gets_a_short_refusal(client, row, cause):
    refused = client.post("/v1/items", json={"items": [row]})
    assert refused.status_code == 422
    assert cause in refused.json()["detail"]


class StubJournal:
    def __init__(self, fault=None):
        self.fault, self.transactions = fault, []

    def add_events(self, batches):
        if self.fault:
            raise self.fault
        self.transactions.append([len(batch) for batch in batches])
        return [0] * len(batches)


def record_together(journal, sizes):
    async def record():
        commits = GroupCommit(journal)
        sent = [commits.record([None] * size) for size in sizes]
        return await asyncio.gather(*sent, return_exceptions=True)

    return asyncio.run(record())


def test_short_and_long_batches_take_turns():
    journal, long = StubJournal(), LONGEST_SHORT_BATCH + 1
    receipts = record_together(journal, [long, long, 1, long, 2])
    assert journal.transactions == [[long], [1, 2], [long, long]]
    assert [receipt.accepted for receipt in receipts] == [long, long, 1, long, 2]


def test_a_failed_commit_fails_every_batch_in_it():
    fault = OSError("the disk is full")
    assert record_together(StubJournal(fault), [1, 2]) == [fault, fault]
