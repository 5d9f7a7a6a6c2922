"""`python killed.py MODULE:FUNCTION WORD ARGUMENTS...` is `footfall ARGUMENTS...`, but gets SIGKILL just after
a call to that function with WORD among its arguments."""

import os
import pkgutil
import signal
import sys

from footfall_flows import cli
from footfall_flows.servers import stack

target, word = sys.argv.pop(1), sys.argv.pop(1)
wait = stack.wait


def arm(*arguments, **options):
    """Only now have the command's settings reached the environment, which its libraries read on import."""
    from footfall.training import loop

    loop.CHECKPOINT_SECONDS = 0
    owner, _, name = target.rpartition(".")
    holder = pkgutil.resolve_name(owner)
    original = getattr(holder, name)

    def fatal(*arguments, **options):
        result = original(*arguments, **options)
        if word in repr(arguments):
            os.kill(os.getpid(), signal.SIGKILL)
        return result

    setattr(holder, name, fatal)
    wait(*arguments, **options)


stack.wait = arm
sys.exit(cli.main())
