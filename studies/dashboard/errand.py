"""The process that `jobs.apart` starts. Its job comes by pipe, where no password shows."""

import pickle
import sys
from contextlib import redirect_stdout

from objectives.errors import FewestError
from studies.storage import open_study

if __name__ == "__main__":
    address, name, work, values = pickle.load(sys.stdin.buffer)
    try:
        with redirect_stdout(sys.stderr):
            result = work(open_study(address, name), *values)
    except FewestError as error:
        sys.exit(str(error))
    pickle.dump(result, sys.stdout.buffer)
