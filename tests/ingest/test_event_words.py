import pytest

from tuijian.core.data.event_words import EVENT_WORDS, event_kind
from tuijian.recommend import Action


@pytest.mark.parametrize("kind", EVENT_WORDS)
def test_each_word_has_one_meaning_and_a_request_takes_it(kind):
    for word in (kind, *EVENT_WORDS[kind].split()):
        assert event_kind(word) == Action(item="A", event=word, rating=3).event == kind
