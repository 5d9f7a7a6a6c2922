"""A plug-in that makes a job's process fail just after a call, as FAULT says: `HOW MODULE:FUNCTION WORD`.

The call must have WORD among its arguments. HOW is `kill-all`, `kill-job`, or `refuse-once`.
"""

import os
import pkgutil
import signal
import sys

import psutil

import footfall
from footfall.system.errors import Unavailable


@footfall.check("no kind")
def nothing(data):
    return []


def arm(how, target, word=""):
    from footfall.training import loop

    loop.CHECKPOINT_SECONDS = 0
    owner, _, name = target.rpartition(".")
    original = getattr(holder := pkgutil.resolve_name(owner), name)

    def faulty(*arguments, **options):
        result = original(*arguments, **options)
        if word in repr(arguments):
            if how == "refuse-once":
                setattr(holder, name, original)
                raise Unavailable("MLflow did not answer.")
            if how == "kill-all":
                psutil.Process().parent().parent().kill()
            os.kill(os.getpid(), signal.SIGKILL)
        return result

    setattr(holder, name, faulty)


if "FAULT" in os.environ and "prefect" not in sys.modules and "torch" in sys.modules:  # in a job's process
    arm(*os.environ["FAULT"].split())
