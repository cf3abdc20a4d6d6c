"""Runs one peer for `cargo xtask bench --peers`: main.py MODULE.FUNCTION JSON_ARGUMENTS THREADS."""

import contextlib
import importlib
import json
import os
import sys


def main() -> None:
    function, arguments, threads = sys.argv[1:]
    # The libraries read these as they load.
    os.environ.update(OMP_NUM_THREADS=threads, OPENBLAS_NUM_THREADS=threads)
    module, name = function.split(".")
    with contextlib.redirect_stdout(sys.stderr):
        reply = getattr(importlib.import_module(module), name)(**json.loads(arguments))
    json.dump(reply, sys.stdout)


if __name__ == "__main__":
    main()
