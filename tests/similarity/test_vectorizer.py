import pickle
import subprocess
import sys
from math import log

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

from tuijian.core.errors import InputError
from tuijian.phrase import Lexicon
from tuijian.similarity import PhraseVectorizer

TEXTS = ["園藝，園藝，入門", "推理小說，入門", "推理小說", "Go"]


def test_weights_follow_equation_one():
    vectorizer = PhraseVectorizer()
    matrix = vectorizer.fit_transform(TEXTS).toarray()
    assert vectorizer.get_feature_names_out().tolist() == ["Go", "入門", "園藝", "推理小說"]
    expected = [
        [0, log(4), 2 * log(8), 0],
        [0, log(4), 0, log(8)],
        [0, 0, 0, log(8)],
        [log(4), 0, 0, 0],
    ]
    np.testing.assert_allclose(matrix, expected, rtol=1e-6)
    np.testing.assert_array_equal(vectorizer.transform(TEXTS).toarray(), matrix)


def test_new_documents_use_the_fitted_columns_and_frequencies():
    matrix = PhraseVectorizer().fit(TEXTS).transform(["园艺 Rust", ""]).toarray()
    np.testing.assert_allclose(matrix, [[0, 0, log(8), 0], [0, 0, 0, 0]], rtol=1e-6)


def test_a_notice_learned_in_fitting_is_left_out_of_a_single_document():
    notice = "訂單成立後三個工作天內由郵局寄出，偏遠地區請多等候兩天"
    texts = [f"{row}{notice}" for row in range(10)] + ["郵局", "郵局"]
    vectorizer = PhraseVectorizer().fit(texts)
    assert [vectorizer.transform([text]).nnz for text in (notice, "郵局")] == [0, 1]


def test_it_works_in_a_pipeline_under_grid_search_and_pickle():
    texts, labels = ["園藝，盆栽", "推理，命案", "盆栽", "命案"] * 3, [0, 1] * 6
    pipeline = make_pipeline(PhraseVectorizer(normalise=True), LogisticRegression())
    search = GridSearchCV(pipeline, {"phrasevectorizer__grain": ["phrases", "words"]}, cv=2)
    restored = pickle.loads(pickle.dumps(search.fit(texts, labels)))
    assert restored.predict(["离奇命案", "陽台盆栽"]).tolist() == [1, 0]


def test_a_clone_has_the_parameters_and_is_not_fitted():
    copy = clone(PhraseVectorizer(stop=["入門"], lexicon=Lexicon.of(["推理", "入門"])).fit(TEXTS))
    with pytest.raises(NotFittedError):
        copy.transform(TEXTS)
    assert copy.fit(TEXTS).get_feature_names_out().tolist() == ["Go", "推理"]


def test_a_grain_that_a_lexicon_would_leave_unused_is_refused():
    with pytest.raises(InputError, match="grain"):
        PhraseVectorizer(grain="words", lexicon=Lexicon.of(["園藝"])).fit(TEXTS)


def test_documents_without_phrases_are_refused():
    with pytest.raises(InputError, match="No phrase recurs"):
        PhraseVectorizer().fit(["園藝"])


def test_the_package_loads_scikit_learn_only_for_the_transformer():
    script = "import sys, tuijian.similarity; sys.exit('sklearn' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0
