"""The `demur` command, which is the same as the binary's."""

import os
import signal
import sys

from . import _demur


def main() -> int:
    # The command ends on Ctrl-C by itself, once its temporary files are gone.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    # Slurm's scripts must call this script, and not the interpreter.
    program = "demur" if __name__ == "__main__" else os.path.abspath(sys.argv[0])
    return _demur.main(["demur", *sys.argv[1:]], program)


if __name__ == "__main__":
    sys.exit(main())
