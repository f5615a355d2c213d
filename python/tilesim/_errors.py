class Error(Exception):
    """As itself, a bug in tilesim or a process that was killed."""


class Mismatch(Error):
    """RTL did something else than the model."""


class InputError(Error, ValueError):
    """Bad input, or something that the architecture does not offer."""


class DeviceFault(Error, RuntimeError):
    """The simulated device stopped, as on a log2 scale outside [-32, 31]."""


class DoesNotFit(Error):
    """The workload needs more memory than the architecture has."""


class TilesimWarning(UserWarning):
    pass


def error_for(exit_status: int, message: str) -> Error:
    return {1: Mismatch, 2: InputError, 3: DeviceFault, 4: DoesNotFit}.get(exit_status, Error)(message)
