import pytest

from tuijian.core.data.event_words import EVENT_WORDS, event_kind
from tuijian.recommend import Action
from tuijian.recommend.base.favour import FavourSettings
from tuijian.recommend.request.actions import favoured


@pytest.mark.parametrize("kind", EVENT_WORDS)
def test_each_word_has_one_meaning_and_a_request_takes_it(kind):
    for word in (kind, *EVENT_WORDS[kind].split()):
        assert event_kind(word) == Action(item="A", event=word, rating=3).event == kind


def test_in_a_request_a_return_undoes_a_purchase_and_no_loan():
    words = [
        ("A", "借"),
        ("A", "续借"),
        ("A", "还"),
        ("B", "buy"),
        ("B", "退貨"),
        ("C", "purchase"),
    ]
    favour = favoured([{"item": item, "event": word} for item, word in words], FavourSettings())
    assert list(favour) == ["A", "C"] and favour["A"] == favour["C"]
