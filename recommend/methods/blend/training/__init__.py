"""Training the ranker: hold-outs of the shop's history, examples, and a softmax loss."""
