"""Spreading activation on the two-layer graph: all paths, a Hopfield net, branch and bound."""
