"""`python -m prereqflow`."""

import sys

from prereqflow.cli import main

if __name__ == "__main__":
    sys.exit(main())
