import csv
from collections import defaultdict
from statistics import fmean

from tuijian.app import build, evaluate


def test_hybrid_direct_and_hopfield_beat_best_sellers_on_a_small_bookshop(real_data):
    folder = real_data / "douban-small"
    shop = build(folder / "items.csv", folder / "train.csv")
    later = defaultdict(set)
    with (folder / "test.csv").open() as file:
        for row in csv.DictReader(file):
            later[row["customer_id"]].add(row["item_id"])

    def recall(method):
        lists = shop.recommend_many(later, k=50, method=method, fill=False, reasons=False)
        pairs = zip(lists, later.values(), strict=True)
        return fmean(len(wanted & set(listed.item_ids)) / len(wanted) for listed, wanted in pairs)

    assert min(recall("direct"), recall("hopfield")) > recall("popular") > 0.1


def test_the_default_keeps_its_accuracy_on_a_small_bookshop(real_data):
    folder = real_data / "douban-small"
    found = evaluate(folder / "train.csv", items=folder / "items.csv", test=folder / "test.csv")
    assert found["blend"].figures["ndcg"].mean >= 0.083
