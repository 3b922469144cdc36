"""The benchmark: `python -m bench --help`."""

import os

# These hold OpenBLAS to older kernels, which would flatter midspan. It reads them as it loads.
if os.environ.pop("OPENBLAS_CORETYPE", None):
    os.environ.pop("OPENBLAS_L2_SIZE", None)
