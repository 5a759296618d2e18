"""Attribute an access to user code, a library or the import system, by the current call stack."""

import sys
import traceback
from collections.abc import Iterator
from types import FrameType

from vcreport.runtime.tracebacks import is_user_code

_TRACKER_MODULES = {
    __name__,
    "vcreport.runtime.environment_tracker",
    "vcreport.runtime.file_access_tracker",
}


class CallStack:
    """The frames entered after this object's creation. Beyond them is the caller of `build`."""

    def __init__(self) -> None:
        self._outer_frames = {frame for frame, _ in traceback.walk_stack(sys._getframe())}

    def iter_frames(self) -> Iterator[FrameType]:
        """Yield the frames from the innermost, except those of the trackers."""
        frame: FrameType | None = sys._getframe()
        while frame and frame not in self._outer_frames:
            if frame.f_globals.get("__name__") not in _TRACKER_MODULES:
                yield frame
            frame = frame.f_back

    def has_user_code(self) -> bool:
        """Return False while vcreport itself works, as when it saves a figure."""
        return any(map(_is_user_frame, self.iter_frames()))

    def is_importing(self) -> bool:
        """Return whether Python is searching for a module, or a library is initializing."""
        for frame in self.iter_frames():
            if _is_user_frame(frame):
                break
            if get_package(frame).startswith(("importlib", "_frozen_importlib")):
                return True
        return False

    def find_caller(self) -> tuple[FrameType | None, list[str]]:
        """Return the innermost frame outside the standard library, and the functions it called."""
        standard_functions: list[str] = []
        for frame in self.iter_frames():
            if _is_user_frame(frame) or get_package(frame) not in sys.stdlib_module_names:
                return frame, standard_functions
            standard_functions.append(frame.f_code.co_name)
        return None, standard_functions


def get_package(frame: FrameType) -> str:
    return str(frame.f_globals.get("__name__")).partition(".")[0]


def _is_user_frame(frame: FrameType) -> bool:
    return is_user_code(frame.f_code.co_filename)
