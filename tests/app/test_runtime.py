import json
import os
import subprocess
import sys

import pytest
from threadpoolctl import threadpool_info

from tuijian.app import running
from tuijian.core.runtime.parallel import thread_count

POOLS = """
import json, sys
from tuijian.app.cli import main
try:
    main(sys.argv[1:])
finally:
    import numba, polars, sklearn.cluster, threadpoolctl
    from tuijian.core.runtime.parallel import thread_count
    sizes = [["ours", thread_count()], ["polars", polars.thread_pool_size()]]
    sizes += [["numba", numba.config.NUMBA_NUM_THREADS]]
    sizes += [[pool["user_api"], pool["num_threads"]] for pool in threadpoolctl.threadpool_info()]
    print(json.dumps(sizes))
"""


@pytest.mark.parametrize(("option", "size"), [((), 5), (("--threads", "3"), 3)])
def test_one_setting_sizes_every_pool(model_folder, tmp_path, option, size):
    (tmp_path / "shop.toml").write_text("[run]\nthreads = 5\n")
    arguments = "similar", model_folder, "B001", "--config", tmp_path / "shop.toml", *option
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "2", "POLARS_MAX_THREADS": "7"}
    output = subprocess.check_output([sys.executable, "-c", POOLS, *arguments], env=environment)
    sizes = {tuple(pool) for pool in json.loads(output.splitlines()[-1])}
    assert sizes == {("blas", 1), *((pool, size) for pool in ("ours", "polars", "numba", "openmp"))}


def test_the_outermost_block_decides_and_blas_has_one_thread():
    with running(threads=3), running({"run": {"threads": 5}}):
        assert thread_count() == 3
        assert {p["num_threads"] for p in threadpool_info() if p["user_api"] == "blas"} == {1}
