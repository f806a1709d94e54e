"""``python -m fourfold`` runs the command line."""

import sys

from fourfold.cli import main

if __name__ == "__main__":
    sys.exit(main())
