"""Reasons: choose a true explanation for each recommended item, and word it as a sentence."""
