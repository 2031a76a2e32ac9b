"""Answer requests on the newest state: the model version, with the journal laid over it."""
