"""A scikit-learn transformer that converts documents to a matrix of key phrase weights."""

from collections.abc import Iterable, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from ...core.errors import InputError
from ...core.sparse.links import Links
from ...core.text.keyness import term_lengths
from ...phrase import Lexicon, PhraseSettings, extract, match
from ...phrase.corpus import checked
from ...phrase.repeats import MAX_SHARING
from ...phrase.settings import Grain
from ..content.cluster_weight import document_frequencies, idf


class PhraseVectorizer(TransformerMixin, BaseEstimator, auto_wrap_output_keys=None):
    """Convert documents to TF-IDF features, like `TfidfVectorizer` but with Chinese key phrases.

    The weight of phrase i in document j is tf_ij · log((N / df_i) · w_i), where w_i is the phrase's
    length.

    >>> vectorizer = PhraseVectorizer().fit(["機器學習入門", "用機器學習預測", "Python 入門"])
    >>> vectorizer.get_feature_names_out().tolist()
    ['Python', '入門', '機器學習']
    >>> np.exp(vectorizer.transform(["机器学习"]).toarray()).round().tolist()
    [[1.0, 1.0, 6.0]]

    Args:
        grain: `phrases` keeps compounds such as 機器學習 whole; `words` gives 機器 and 學習.
        min_count: The fewest occurrences of a phrase, at least 2.
        dictionary: Terms that are features wherever they occur.
        stop: Terms that are never features.
        lexicon: The phrases to look for. By default `fit` finds them in its documents.
        normalise: Give each row unit length.
    """

    def __init__(
        self,
        *,
        grain: Grain = "phrases",
        min_count: int = 2,
        dictionary: Sequence[str] = (),
        stop: Sequence[str] = (),
        lexicon: Lexicon | None = None,
        normalise: bool = False,
    ) -> None:
        self.grain = grain
        self.min_count = min_count
        self.dictionary = dictionary
        self.stop = stop
        self.lexicon = lexicon
        self.normalise = normalise

    def fit(self, X: Iterable[str], y: object = None) -> Self:
        """Learn which phrases are the features, and their document frequencies.

        Args:
            X: The documents.
            y: Unused. A pipeline passes it.

        Raises:
            InputError: If no phrase is found, or `lexicon` comes with a `grain` or `min_count`.
        """
        self.fit_transform(X)
        return self

    def fit_transform(self, X: Iterable[str], y: object = None) -> Any:  # pyright: ignore[reportIncompatibleMethodOverride]
        """Fit the vectorizer and return the documents' feature matrix. Raises as `fit` does.

        Args:
            X: The documents.
            y: Unused. A pipeline passes it.
        """
        texts = checked(X)
        self.lexicon_ = self._lexicon_for(texts)
        found = match(texts, self.lexicon_, most_sharing=None)
        if not len(found.keys):
            raise InputError("No phrase recurs in these documents. Give more text, or a lexicon.")
        self.keys_, self.names_ = found.keys, found.names
        self.idf_ = idf(
            document_frequencies(found.counts),
            term_lengths(found.keys),
            int(np.count_nonzero(found.counts.degrees)),
        )
        return self._weighted(found.counts)

    def transform(self, X: Iterable[str]) -> Any:
        """Convert documents to a matrix of weights, with a column for each fitted phrase.

        Args:
            X: The documents.

        Returns:
            A SciPy `csr_array`. Each row depends on its own document alone.

        Raises:
            NotFittedError: Before `fit`.
        """
        check_is_fitted(self)
        found = match(X, self.lexicon_, most_sharing=None)
        return self._weighted(
            found.counts.renumbered(self.keys_.positions(found.keys), len(self.keys_))
        )

    def get_feature_names_out(self, input_features: object = None) -> NDArray[np.object_]:
        """Return the phrase of each column, as the training documents spell it.

        Args:
            input_features: Unused. A pipeline passes it.
        """
        check_is_fitted(self)
        return np.array(list(self.names_), object)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        return tags

    def _lexicon_for(self, texts: list[str]) -> Lexicon:
        """Return the lexicon to match, set to ignore long passages that many of the `texts` share.

        Such passages, like shipping notices, are added to the lexicon's `removed` setting. That
        lets `transform` ignore them even in a single document.
        """
        settings = PhraseSettings().overridden(
            grain=self.grain, min_count=self.min_count, dictionary=self.dictionary, stop=self.stop
        )
        if self.lexicon is not None and (self.grain, self.min_count) != ("phrases", 2):
            raise InputError("grain and min_count are for finding a lexicon. Give them or one.")
        lexicon = extract(texts, settings) if self.lexicon is None else self.lexicon
        distinct = set(texts)
        notices = [
            repeat.text
            for repeat in lexicon.repeats
            if repeat.count > MAX_SHARING
            and sum(repeat.text in text for text in distinct) > MAX_SHARING
        ]
        return lexicon.amended(settings.overridden(removed=notices))

    def _weighted(self, counts: Links) -> Any:
        weights = counts.scaled(columns=self.idf_)
        return (weights.unit_rows() if self.normalise else weights).csr
