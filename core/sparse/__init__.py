"""Sparse matrices (`Links`, in CSR form), their products, top-k selection and retrieval."""
