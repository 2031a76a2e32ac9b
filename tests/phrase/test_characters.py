import pytest

from tuijian.phrase import normaliser


@pytest.mark.parametrize(
    "spellings",
    [
        ("機器學習", "机器学习"),
        ("裡面", "裏面", "里面"),
        ("顯著", "显著"),
        ("什麼", "什么"),
        ("C++", "Ｃ＋＋", "c++"),
        ("CAFÉ", "Café"),
        ("安娜·林", "安娜・林", "安娜‧林", "安娜･林"),
    ],
)
def test_spellings_of_one_term_share_a_key(spellings):
    assert len({normaliser().normalise(spelling) for spelling in spellings}) == 1


def test_different_words_keep_different_keys():
    assert len({normaliser().normalise(word) for word in ("小說", "小學", "cafe", "café")}) == 4


def test_normalising_twice_changes_nothing_more():
    assert not set(normaliser().source.tolist()) & set(normaliser().target.tolist())


def test_normalising_keeps_every_position():
    text = "İß㍿ﬁ\0😀𠮷學"
    assert len(normaliser().normalise(text)) == len(text)
    assert normaliser().normalise(text).endswith("学")
