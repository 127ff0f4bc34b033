"""Stops an operation just before its n-th write, to kill it there or to let another one run."""

import os
import shutil
from contextlib import contextmanager, suppress

import filelock
import pytest


class Killed(BaseException):
    pass


@contextmanager
def interrupted(root, nth, meanwhile=None):
    """With no `meanwhile` it is killed: that write and every later one fail, clean-ups too.

    Yields a list that is left holding the number of writes, if the n-th was reached.
    """
    writes, locks, reached, is_inside = 0, 0, [], False

    def before_write():
        nonlocal writes, is_inside
        if is_inside or (meanwhile and locks):  # another process would wait for the lock
            return
        writes += 1
        if writes == nth:
            reached.append(writes)
        if writes >= nth and not meanwhile:
            raise Killed
        if writes == nth:
            is_inside = True
            meanwhile()
            is_inside = False

    def watched(function):
        def watching(*arguments, **options):
            if any(root.name in str(own) and ".lock" not in str(own) for own in arguments):
                before_write()
            return function(*arguments, **options)

        return watching

    class Lock(filelock.FileLock):
        def __enter__(self):
            nonlocal locks
            before_write()
            locks += 1
            return super().__enter__()

        def __exit__(self, *error):
            nonlocal locks
            locks -= 1
            super().__exit__(*error)

    with pytest.MonkeyPatch.context() as patch, suppress(Killed):
        if hasattr(root, "fs"):
            for name in ("put_file", "cp_file", "rm"):
                patch.setattr(root.fs, name, watched(getattr(root.fs, name)))
        else:
            patch.setattr(filelock, "FileLock", Lock)
            for module, name in ((os, "replace"), (os, "unlink"), (shutil, "copyfile")):
                patch.setattr(module, name, watched(getattr(module, name)))
        yield reached
