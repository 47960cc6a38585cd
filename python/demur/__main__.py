"""The `demur` command, which is the same as the binary's."""

import signal
import sys

from . import _demur


def main() -> int:
    # The command ends on Ctrl-C by itself, once its temporary files are gone.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    # Slurm's scripts call the package as a module, since it need not have a script on the path.
    return _demur.main(["demur", *sys.argv[1:]], [sys.executable, "-m", "demur"])


if __name__ == "__main__":
    sys.exit(main())
