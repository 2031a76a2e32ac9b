"""Product feeds as RSS, Atom, CSV and TSV, from a file or from a server on loopback."""

import gzip
import time

import polars as pl
import pytest

from tuijian.core.errors import InputError
from tuijian.ingest import read_dataset
from tuijian.ingest.sources import limits

FIELDS = ("id", "item_group_id", "title", "price", "sale_price", "availability", "product_type")
PRODUCTS = [
    ("A1", "A", "布巾 大", "1200 JPY", "", "in_stock", "家 > 布"),
    ("A2", "A", "布巾 小", "900 JPY", "", "in stock", "家 > 布"),
    ("A3", "A", "布巾 迷你", "300 JPY", "", "out_of_stock", "家 > 布"),
    ("B", "", "茶杯", "500 JPY", "450 JPY", "preorder", "家 > 杯"),
    ("C", "", "茶盤", "700 JPY", "", "out of stock", "家 > 盤"),
]
GOOGLE = 'xmlns:g="http://base.google.com/ns/1.0"'
SHIPPING = "<g:shipping><g:country>JP</g:country><g:price>5 JPY</g:price></g:shipping>"
ENTRIES = [
    SHIPPING + "".join(f"<g:{f}>{cell}</g:{f}>" for f, cell in zip(FIELDS, row, strict=True))
    for row in PRODUCTS
]
FRAME = pl.DataFrame(PRODUCTS, FIELDS, orient="row")


def rss(*entries, prolog=""):
    items = "".join(f"<item>{entry}</item>" for entry in entries)
    return f"{prolog}<rss {GOOGLE}><channel><title>店</title>{items}</channel></rss>"


def atom(*entries):
    items = "".join(f"<entry><id>tag:shop,1</id>{entry}</entry>" for entry in entries)
    return f'<feed xmlns="http://www.w3.org/2005/Atom" {GOOGLE}>{items}</feed>'


FORMS = {
    "rss": rss(*ENTRIES).encode(),
    "atom": atom(*ENTRIES).encode(),
    "gzip": gzip.compress(rss(*ENTRIES).encode()),
    "utf-16": rss(*ENTRIES, prolog='<?xml version="1.0" encoding="UTF-16"?>').encode("utf-16"),
    "big5": rss(*ENTRIES, prolog='<?xml version="1.0" encoding="Big5"?>').encode("cp950"),
    "csv": FRAME.write_csv().encode(),
    "tsv": FRAME.write_csv(separator="\t").encode(),
}


@pytest.mark.parametrize("form", FORMS)
def test_a_group_is_one_product_at_its_lowest_price_in_stock(form, write, column):
    reading = read_dataset(write("feed", FORMS[form]))
    assert column(reading, "price") == {"A": "900", "B": "450", "C": "700"}
    assert column(reading, "available") == {"A": True, "B": True, "C": False}


def test_a_group_with_the_id_of_another_product_is_refused(write, column):
    rows = "id,item_group_id,title,availability,link\n1,2,襯衫 S,in stock,\n2,,{},in stock,"
    assert column(read_dataset(write("feed.csv", rows.format("襯衫"))), "title") == {"2": "襯衫"}
    with pytest.raises(InputError, match="2 is both a product's id and the item_group_id"):
        read_dataset(write("feed.csv", rows.format("馬克杯")))


def test_a_tab_separated_feed_need_not_quote_its_cells(write, column):
    feed = write("feed.tsv", b'id\ttitle\na\t"Oolong" box\nb\tPlate 12"\n')
    assert column(read_dataset(feed), "title") == {"a": '"Oolong" box', "b": 'Plate 12"'}


def test_a_variants_id_finds_its_group(write, lines):
    reading = read_dataset(write("feed", FORMS["rss"]), write("orders.csv", "item_id\nA2"))
    assert lines(reading, "item") == ["A"]


@pytest.mark.parametrize(
    ("period", "price"),
    [
        ("2020-02-24T13:00-0800/2099-02-28T15:30-0800", "450"),
        ("2020-02-24T13:00Z/2020-02-28T15:30Z", "500"),
        ("2098-02-24/2099-02-28", "500"),
    ],
)
def test_a_sale_price_counts_only_during_its_period(period, price, write, column):
    entry = f"{ENTRIES[3]}<g:sale_price_effective_date>{period}</g:sale_price_effective_date>"
    assert column(read_dataset(write("feed.xml", rss(entry))), "price") == {"B": price}


def test_atoms_link_is_the_products_address(write, column):
    entry = f'{ENTRIES[3]}<link rel="edit" href="/edit"/><link href="https://shop.example/b"/>'
    reading = read_dataset(write("feed.xml", atom(entry)))
    assert column(reading, "url") == {"B": "https://shop.example/b"}


def test_a_feed_may_be_one_line_of_many_megabytes(write):
    entries = (f"<g:id>{n}</g:id><g:mpn>{'x' * 100_000}</g:mpn>" for n in range(90))
    assert len(read_dataset(write("feed.xml", rss(*entries).encode())).dataset.items.ids) == 90


@pytest.mark.parametrize("entity", ['"ha"', 'SYSTEM "secret.txt"'])
def test_xml_that_declares_an_entity_is_refused(entity, write):
    prolog = f'<?xml version="1.0"?><!DOCTYPE rss [<!-- <![CDATA[ --><!ENTITY e {entity}>]>'
    with pytest.raises(InputError, match="declares XML entities"):
        read_dataset(write("feed.xml", rss("<g:id>1</g:id><title>&e;</title>", prolog=prolog)))


def test_a_document_type_is_not_fetched(write, server):
    prolog = f'<?xml version="1.0"?><!DOCTYPE rss SYSTEM "{server.address}/rss.dtd">'
    read_dataset(write("feed.xml", rss(*ENTRIES, prolog=prolog)))
    assert server.requests == []


def test_a_feed_that_was_cut_short_is_refused(write):
    with pytest.raises(InputError, match="damaged"):
        read_dataset(write("feed.xml", FORMS["rss"][:-30]))


def test_an_address_reads_like_its_file(server, write, content):
    server.pages["/old"] = 302, {"Location": "/feed"}, b""
    server.pages["/feed"] = 200, {"Content-Encoding": "gzip"}, FORMS["gzip"]
    fetched = read_dataset(f"{server.address}/old")
    assert content(fetched.dataset) == content(read_dataset(write("feed", FORMS["rss"])).dataset)


def test_every_page_of_an_api_is_read(server):
    link = {"Content-Type": "application/json", "Link": f'<{server.address}/a?page=2>; rel="next"'}
    server.pages["/a"] = 200, link, b'[{"id": 1}]'
    server.pages["/a?page=2"] = 200, {}, b'[{"id": 2}]'
    assert list(read_dataset(f"{server.address}/a").dataset.items.ids) == ["1", "2"]


def test_a_message_shows_no_password_or_key(server):
    with pytest.raises(InputError) as refusal:
        read_dataset(f"{server.address}/feed?key=secret".replace("//", "//ann:secret@"))
    assert str(refusal.value).startswith(f"{server.address}/feed answered 404")


def test_a_download_that_was_cut_short_is_refused(server):
    server.pages["/feed"] = 200, {"Content-Length": "9999"}, FORMS["csv"]
    with pytest.raises(InputError, match="cannot be fetched"):
        read_dataset(f"{server.address}/feed")


@pytest.mark.parametrize("headers", [{}, {"Content-Length": "3000000000"}])
def test_a_download_past_the_size_limit_is_refused(headers, server, monkeypatch):
    monkeypatch.setattr(limits, "UNPACKED_BYTES", 100)
    server.pages["/feed"] = 200, headers, FORMS["csv"]
    with pytest.raises(InputError, match="more than the limit"):
        read_dataset(f"{server.address}/feed")


@pytest.mark.parametrize("limit", ["SILENT_SECONDS", "DOWNLOAD_SECONDS"])
def test_a_slow_server_times_out(limit, server, monkeypatch):
    monkeypatch.setattr(limits, limit, 0.05)
    server.pages["/feed"], server.wait = (200, {}, FORMS["csv"]), lambda: time.sleep(0.5)
    with pytest.raises(InputError, match="timed out"):
        read_dataset(f"{server.address}/feed")
