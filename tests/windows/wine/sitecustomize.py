"""Imitates two functions of Python's, whose calls into Windows Wine 8 lacks.

Like the real `CopyFile2`, this one copies in native code, and has no frame that would pass for the
game's.
"""

import _winapi
import os

SOURCE = """
import ctypes, sys
kernel32 = ctypes.WinDLL("kernel32", use_last_error=True)

def CopyFile2(existing_file_name, new_file_name, flags, progress_routine=None):
    sys.audit("_winapi.CopyFile2", existing_file_name, new_file_name, flags)
    if not kernel32.CopyFileW(existing_file_name, new_file_name, flags & 1):
        raise ctypes.WinError(ctypes.get_last_error())
"""
names = {"__name__": "_winapi"}
exec(compile(SOURCE, "<frozen _winapi>", "exec"), names)
_winapi.CopyFile2 = names["CopyFile2"]
os.getppid = lambda: __import__("psutil").Process().ppid()
