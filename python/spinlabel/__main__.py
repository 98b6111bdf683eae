"""The `spinlabel` command."""

import signal
import sys

from . import _native


def main() -> int:
    # Python's handler only takes a note, which it would read once the command has ended.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    return _native.run(sys.argv)


if __name__ == "__main__":
    sys.exit(main())
