"""`python -m isel_rs` is the `isel` command."""

import sys

from isel_rs.cli import main

if __name__ == "__main__":
    sys.exit(main())
