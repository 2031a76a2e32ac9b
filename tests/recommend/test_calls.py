"""The public calls' keywords."""

from inspect import signature

import pytest

from tuijian.core.errors import RequestError
from tuijian.recommend import Options, Recommender
from tuijian.recommend.request.options import Keywords, ListKeywords, ListOptions


@pytest.mark.parametrize(
    ("call", "options", "keywords"),
    [(Recommender.recommend, Options, Keywords), (Recommender.similar, ListOptions, ListKeywords)],
)
def test_every_option_is_a_typed_keyword_with_the_same_default(call, options, keywords):
    assert {"k", *keywords.__annotations__} == set(options.model_fields)
    for name, field in options.model_fields.items():
        assert signature(call).parameters[name].default in (field.default, None)


def test_a_call_refuses_what_it_would_ignore(bookshop):
    with pytest.raises(TypeError, match="method"):
        bookshop.similar("B001", method="direct")
    with pytest.raises(RequestError, match="no approach"):
        bookshop.similar_many(["B001"], approach="content")
    with pytest.raises(RequestError, match="For one, use recommend"):
        bookshop.recommend_many("M0042")
    with pytest.raises(RequestError, match="For one, use similar"):
        bookshop.similar_many("B001")


def test_a_misspelt_keyword_is_a_type_error_even_if_it_is_none(bookshop):
    with pytest.raises(TypeError, match="unexpected keyword argument 'categroy'"):
        bookshop.recommend("M0042", categroy=None)
