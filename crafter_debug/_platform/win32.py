"""The calls into Windows that Python lacks: for jobs, and for what a descriptor leads to."""

from __future__ import annotations

import _winapi
import contextlib
import ctypes
import msvcrt
import sys
import weakref
from collections.abc import Iterator
from ctypes import wintypes
from ctypes.wintypes import DWORD, HANDLE
from typing import Any

assert sys.platform == "win32"

# Objects of our own, since the game may declare other types on those of `ctypes.windll`.
_kernel32 = ctypes.WinDLL("kernel32", use_last_error=True)
_kernel32.CreateJobObjectW.restype = HANDLE
_ntdll = ctypes.WinDLL("ntdll")

_JOB_PROCESS_IDS = 3  # JobObjectBasicProcessIdList
_MOST_PROCESSES = 1024  # that are waited for
_MILLISECONDS_TO_DIE = 5000
_MOST_DESCRIPTORS = 8192  # The C runtime's limit.
_LONGEST_PATH = 32768
_MAY_WRITE = 0x2 | 0x4  # FILE_WRITE_DATA, FILE_APPEND_DATA
_ON_DISK = 1  # FILE_TYPE_DISK


def _checked(result: Any) -> Any:
    if not result:
        raise ctypes.WinError(ctypes.get_last_error())
    return result


class _ProcessIds(ctypes.Structure):
    _fields_ = (("all", DWORD), ("listed", DWORD), ("ids", ctypes.c_size_t * _MOST_PROCESSES))


class Job:
    """A suspended process, and all that it will start. They run on when this object is gone."""

    def __init__(self, pid: int) -> None:
        """Resumes the process."""
        self._handle = HANDLE(handle := _checked(_kernel32.CreateJobObjectW(None, None)))
        weakref.finalize(self, _winapi.CloseHandle, handle).atexit = False
        with _opened(pid, _winapi.PROCESS_ALL_ACCESS) as process:
            _checked(_kernel32.AssignProcessToJobObject(self._handle, HANDLE(process)))
            if status := _ntdll.NtResumeProcess(HANDLE(process)):
                raise ctypes.WinError(_ntdll.RtlNtStatusToDosError(status))

    def kill(self) -> None:
        """Returns once they are dead, since until then their files cannot be removed."""
        found = _ProcessIds()
        _kernel32.QueryInformationJobObject(
            self._handle, _JOB_PROCESS_IDS, ctypes.byref(found), ctypes.sizeof(found), None
        )
        with contextlib.ExitStack() as stack:
            processes = []
            for pid in found.ids[: found.listed]:
                with contextlib.suppress(OSError):  # It has just ended.
                    processes.append(stack.enter_context(_opened(pid, _winapi.SYNCHRONIZE)))
            _checked(_kernel32.TerminateJobObject(self._handle, 1))
            for process in processes:
                _winapi.WaitForSingleObject(process, _MILLISECONDS_TO_DIE)


@contextlib.contextmanager
def _opened(pid: int, access: int) -> Iterator[int]:
    process = _winapi.OpenProcess(access, False, pid)
    try:
        yield process
    finally:
        _winapi.CloseHandle(process)


def path_of(descriptor: int) -> str:
    """In the extended form, which begins with two backslashes and `?`. Raises OSError."""
    handle = HANDLE(msvcrt.get_osfhandle(descriptor))
    if _kernel32.GetFileType(handle) != _ON_DISK:  # Asking for a pipe's name may block.
        raise OSError("It is not a file.")
    name = ctypes.create_unicode_buffer(_LONGEST_PATH)
    _checked(_kernel32.GetFinalPathNameByHandleW(handle, name, _LONGEST_PATH, 0))
    return name.value


def descriptors() -> Iterator[tuple[int, bool]]:
    """Each that is open in this process, and whether it may write."""
    facts = (wintypes.ULONG * 14)()  # PUBLIC_OBJECT_BASIC_INFORMATION, whose second is the access
    for descriptor in range(_MOST_DESCRIPTORS):
        try:
            handle = HANDLE(msvcrt.get_osfhandle(descriptor))
        except OSError:
            continue
        if not _ntdll.NtQueryObject(handle, 0, facts, ctypes.sizeof(facts), None):
            yield descriptor, bool(facts[1] & _MAY_WRITE)
