"""Tools for plain documents: keywords, similar documents and a scikit-learn vectorizer."""
