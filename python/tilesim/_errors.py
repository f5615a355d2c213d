class Error(Exception):
    """All tilesim errors derive from this class. A plain Error means a bug in tilesim, or a killed process."""


class Mismatch(Error):
    """The RTL behaved differently from the model."""


class InputError(Error, ValueError):
    """The input is bad, or asks for something that the architecture does not support."""


class DeviceFault(Error, RuntimeError):
    """The simulated device stopped, for example on a log2 scale outside [-32, 31]."""


class DoesNotFit(Error):
    """The workload needs more memory than the architecture has."""


class TilesimWarning(UserWarning):
    pass


def error_for(exit_status: int, message: str) -> Error:
    return {1: Mismatch, 2: InputError, 3: DeviceFault, 4: DoesNotFit}.get(exit_status, Error)(message)
