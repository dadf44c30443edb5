"""What differs between operating systems."""

import sys

NO_SUCH_FILE = "The system cannot find the file" if sys.platform == "win32" else "No such file"
