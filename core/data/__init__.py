"""The types that pass between the stages: ids, text columns, the dataset and the two layers."""
