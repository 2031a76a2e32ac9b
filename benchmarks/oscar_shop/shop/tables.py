"""Fill Oscar's tables from the invented bookshop, or export the tables for Tuijian."""

import csv
import sys
from pathlib import Path
from typing import Any

import django
from django.db import transaction
from oscar.core.loading import get_class, get_model


def read(name: str) -> csv.DictReader:
    return csv.DictReader(Path(name).read_text("utf-8").splitlines())


def write(name: str, header: str, rows: Any) -> None:
    with Path(name).open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([header.split(), *rows])


@transaction.atomic
def stock() -> None:
    get_model("address", "Country").objects.create(pk="TW", is_shipping_country=True)
    partner = get_model("partner", "Partner").objects.create(name="Bookshop")
    kind = get_model("catalogue", "ProductClass").objects.create(name="Book")
    author = kind.attributes.create(name="作者", code="author")
    category = get_class("catalogue.categories", "create_from_breadcrumbs")
    records = {}
    for row in read("demo-books.csv"):
        book = kind.products.create(title=row["title"], description=row["description"])
        author.save_value(book, row["author"])
        book.categories.add(category(row["category"]))
        records[row["item_id"]] = book.stockrecords.create(
            partner=partner, partner_sku=row["item_id"], price=row["price"], num_in_stock=50
        )
    users, orders = get_model("auth", "User").objects, get_model("order", "Order").objects
    for row in read("demo-orders.csv"):
        name, record = row["customer_id"], records[row["item_id"]]
        user = users.filter(username=name).first()
        user = user or users.create_user(name, f"{name}@shop.test", password=name)
        facts = {"date_placed": row["time"] + "+08:00", "total_incl_tax": 0, "total_excl_tax": 0}
        order, _ = orders.get_or_create(number=row["order_id"], user=user, defaults=facts)
        fields = order.lines.model._meta.fields
        prices = {field.name: record.price for field in fields if "price" in field.name}
        order.lines.create(product=record.product, num_allocated=0, **prices)


def export() -> None:
    books = []
    for record in get_model("partner", "StockRecord").objects.all():
        book = record.product
        text = [book.title, book.attr.author, book.categories.get().full_name, book.description]
        books.append([book.pk, *text, record.price, record.net_stock_level, book.is_public])
    write("products.csv", "item_id title author category description price stock available", books)
    fields = "order__number order__user order__date_placed product quantity line_price_incl_tax"
    lines = get_model("order", "Line").objects.values_list(*fields.split())
    write("orders.csv", "order_id customer_id time item_id quantity revenue", lines)


if __name__ == "__main__":
    django.setup()
    {"stock": stock, "export": export}[sys.argv[1]]()
