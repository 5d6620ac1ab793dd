"""`python -m hls_ros.cli` is `hls`."""

import sys

from hls_ros.cli.main import main

if __name__ == "__main__":
    sys.exit(main())
