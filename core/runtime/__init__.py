"""How work runs: Numba kernels, threads, a Dask cluster, and progress reports."""
