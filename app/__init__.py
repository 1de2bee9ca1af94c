"""The service and the command line."""

import os

# numpy and OpenCV each start a spinning BLAS thread a core when imported; our matrices are far too small to gain.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
