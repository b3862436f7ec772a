"""Prints what an environment and its simulators hold after 10 resets, and after 200 more.

It is a process of its own, without huge pages. Linux fills the holes of a used heap with those in
the background, which raises the resident size by megabytes though nothing is allocated.
"""

import ctypes
import gc
import json
import sys

import gymnasium
import psutil

PR_SET_THP_DISABLE = 41


def usage_after(env, resets):
    for reset in range(resets):
        env.reset(seed=reset)
        if reset % 2:
            env.step(0)
    env.close()
    env.close()
    gc.collect()
    family = [psutil.Process(), *psutil.Process().children(recursive=True)]
    return {
        "processes": len(family),
        "files": sum(each.num_fds() for each in family),
        "threads": sum(each.num_threads() for each in family),
        "resident_bytes": sum(each.memory_info().rss for each in family),
    }


if __name__ == "__main__":
    ctypes.CDLL(None).prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0)
    env = gymnasium.make(f"netsel.gym:{sys.argv[1]}", **json.loads(sys.argv[2]))
    for resets in 10, 200:
        print(json.dumps(usage_after(env, resets)))
