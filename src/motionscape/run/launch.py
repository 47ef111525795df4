"""Starts every job: `launch.py DESCRIPTION [LOG]`.

It is run by path, in a Python that may not have the library installed: a rule's conda environment.
"""

import gc
import importlib.util
import os
import sys
from pathlib import Path

if __name__ == "__main__":
    gc.disable()  # until the script is loaded: searching new modules for garbage takes a fifth of their import
    # Putting the package's parent on sys.path would let the host's other packages shadow the environment's.
    spec = importlib.util.spec_from_file_location("motionscape", Path(__file__).parents[1] / "__init__.py")
    assert spec and spec.loader
    sys.modules["motionscape"] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules["motionscape"])

    from motionscape.run.execute import execute

    if status := execute(*sys.argv[1:3]):
        sys.exit(status)
    # All is written. Taking the interpreter apart would cost a job that uses torch half a second more.
    sys.stdout.flush()
    os._exit(0)
