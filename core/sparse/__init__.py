"""Sparse matrices (`Links`, in CSR form), their products, and top-k selection."""
