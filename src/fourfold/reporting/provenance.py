"""What someone needs in order to rerun an analysis."""

import hashlib
import platform

import numpy as np
import scipy

import fourfold
from fourfold.inference.result import Result
from fourfold.inference.view import View


def fingerprint(result: Result | View) -> str | None:
    """The SHA-256 of the values analysed, with their labels, or ``None`` if there were none.

    It depends on the values and their order, and not on the format of the file that held them.

    >>> import fourfold as ff
    >>> fingerprint(ff.mean([1, 2, 4])) == fingerprint(ff.mean([1.0, None, 2.0, 4.0]))
    True
    """
    if not result.data:
        return None
    digest = hashlib.sha256()
    for label, values in result.data.items():
        digest.update(f"{len(label)}:{label}{np.shape(values)}".encode(errors="replace"))
        digest.update(np.ascontiguousarray(values, dtype="<f8").data)
    return digest.hexdigest()


def versions() -> str:
    return (
        f"fourfold {fourfold.__version__}, with Python {platform.python_version()}, "
        f"NumPy {np.__version__} and SciPy {scipy.__version__}"
    )
