"""The data types that pass between the stages, and the utilities that all stages share.

`data` has the dataset and the layers, `sparse` the matrices, `storage` the format on disk, and
`runtime` the threads and kernels.

Import from the modules. This file imports nothing, so that the command line starts quickly.
"""
