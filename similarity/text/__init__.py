"""The same measures for plain documents: keywords, neighbours and a scikit-learn vectorizer."""
