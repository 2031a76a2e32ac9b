"""Two small invented shops, built from each system's own files, and their webhooks."""

import hmac
import json
import shutil
from base64 import b64encode
from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest

from tuijian.app import build, update
from tuijian.app.store.model_store import ModelStore
from tuijian.app.store.sales import ShopSales
from tuijian.live.reporting.ledger import net_of_returns
from tuijian.live.storage.among import Among
from tuijian.live.storage.history import History
from tuijian.live.storage.journal import Journal

SECRET = "an-invented-secret-for-tests"
HEADERS = {
    "shopify": ("x-shopify-hmac-sha256", "x-shopify-topic"),
    "woocommerce": ("x-wc-webhook-signature", "x-wc-webhook-topic"),
}
NOW = datetime.now(UTC).replace(microsecond=0)
FILES = {
    "shopify": (
        """Handle,Title,Vendor,Variant SKU,Variant Price,Variant Inventory Qty,Status
tea,烏龍茶,山,TEA-S,100,5,active
tea,,,TEA-L,180,5,
mug,馬克杯,山,MUG,50,5,active
pot,茶壺,山,,300,5,active
tray,茶盤,山,TRAY,200,5,active
""",
        """Name,Email,Financial Status,Created at,\
Lineitem quantity,Lineitem name,Lineitem price,Lineitem sku
#1,lin@example.org,paid,2025-01-01 10:00:00 +0000,1,茶盤,200,TRAY
#2,wu@example.org,paid,2025-01-02 10:00:00 +0000,1,馬克杯,50,MUG
""",
    ),
    "woocommerce": (
        """ID,Type,SKU,Name,Published,In stock?,Regular price,Parent
10,variable,TEA,烏龍茶,1,1,,
11,variation,TEA-S,烏龍茶 - S,1,1,100,TEA
12,variation,TEA-L,烏龍茶 - L,1,1,180,TEA
20,simple,MUG,馬克杯,1,1,50,
30,simple,POT,茶壺,1,1,300,
40,simple,TRAY,茶盤,1,1,200,
""",
        """order_id,customer_id,item_id,time,price
1,7,40,2025-01-01T10:00:00Z,200
2,8,20,2025-01-02T10:00:00Z,50
""",
    ),
}


class Hooked:
    """A served shop that receives one system's webhooks."""

    def __init__(self, system, folder, connect):
        self.system, self.folder, self.connect = system, folder, connect
        self.start()

    def start(self):
        self.client = self.connect(self.folder, webhook_secret=SECRET)

    def post(self, topic, body, secret=SECRET):
        body = body if isinstance(body, bytes) else json.dumps(body).encode()
        signature = b64encode(hmac.digest(secret.encode(), body, "sha256")).decode()
        headers = dict(zip(HEADERS[self.system], (signature, topic), strict=True))
        return self.client.post(f"/hooks/{self.system}", content=body, headers=headers)

    def send(self, topic, body):
        answer = self.post(topic, body)
        assert (answer.status_code, answer.json()) == (200, {"ignored": False})

    def fold(self, **files):
        update(self.folder, **files)
        self.client.exit_stack.close()  # Stop the old service before the new service starts.
        self.start()

    def offered(self, **shopper):
        answer = self.client.get("/v1/recommend", params=shopper)
        return {hit["item_id"] for hit in answer.json()["items"]}

    def offered_before_and_after_a_fold(self, **shopper):
        before = self.offered(**shopper)
        self.fold()
        assert self.offered(**shopper) == before
        return before

    def revenue(self, **ids):
        """Give each item's revenue of the last days, as `results` reads it, or that of some ids."""
        since, among = NOW.timestamp() - 30 * 86400, Among(**ids) if ids else None
        store, revenue = ModelStore.existing(self.folder), {}
        with closing(Journal(store)) as journal:
            lines = ShopSales(store, History(journal)).lines(since, among)
        for item, units, price in net_of_returns(lines).select("item", "quantity", "price").rows():
            if units:
                revenue[item] = revenue.get(item, 0) + units * price
        return revenue

    def stored(self, query="SELECT * FROM events"):
        with closing(Journal(ModelStore.existing(self.folder))) as journal:
            return journal.rows(query)


@pytest.fixture(scope="package")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("hooks")
    for system, (items, events) in FILES.items():
        (folder / "items.csv").write_text(items, "utf-8")
        (folder / "events.csv").write_text(events, "utf-8")
        build(folder / "items.csv", folder / "events.csv", out=folder / system)
    return folder


@pytest.fixture
def shopify(built, tmp_path, connect):
    return Hooked("shopify", shutil.copytree(built / "shopify", tmp_path / "shopify"), connect)


@pytest.fixture
def woo(built, tmp_path, connect):
    return Hooked("woocommerce", shutil.copytree(built / "woocommerce", tmp_path / "woo"), connect)


@pytest.fixture(scope="package")
def at():
    """Give the time this many minutes after a moment an hour ago."""
    return lambda minutes: (NOW + timedelta(minutes=minutes - 60)).isoformat()


@pytest.fixture(scope="package")
def order(at):
    """Make Shopify's order #1001, of three small teas at 90 after a discount, and a mug."""
    tea = {"id": 1, "variant_id": 44001, "product_id": 77001, "sku": "TEA-S", "title": "烏龍茶"}
    tea |= {"quantity": 3, "price": "100.00", "discount_allocations": [{"amount": "30.00"}]}
    mug = {"id": 2, "variant_id": 44002, "product_id": 77002, "sku": "MUG", "title": "馬克杯"}
    mug |= {"quantity": 1, "price": "50.00"}
    return lambda minute=0, **changed: {
        "id": 5001,
        "name": "#1001",
        "email": "Lin@Example.org",
        "customer": {"id": 6001, "first_name": "Invented-name"},
        "shipping_address": {"address1": "Invented-street", "phone": "Invented-phone"},
        "financial_status": "paid",
        "created_at": at(0),
        "updated_at": at(minute),
        "line_items": [tea, mug],
        **changed,
    }


@pytest.fixture(scope="package")
def woo_order(at):
    """Make WooCommerce's order 500, by user 7, of two large teas at 160."""
    tea = {"id": 1, "product_id": 10, "variation_id": 12, "quantity": 2, "price": 160}
    return lambda status, minute=0, **changed: {
        "id": 500,
        "status": status,
        "customer_id": 7,
        "date_created": at(0)[:19],
        "date_created_gmt": at(0)[:19],
        "date_modified_gmt": at(minute)[:19],
        "line_items": [tea],
        **changed,
    }
