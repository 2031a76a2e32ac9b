"""Errors that a user can fix. Each message says where the problem is, why, and how to fix it."""


class TuijianError(Exception):
    """The base class of Tuijian's errors. The command line prints them without a traceback."""


class InputError(TuijianError, ValueError):
    """An input file, table or setting is invalid."""


class RequestError(TuijianError, ValueError):
    """A request is invalid.

    A mistake that a shop's staff can make also has a `code`, and the `value` that was wrong, so
    that the web page can say it in their language.
    """

    def __init__(self, message: str, code: str = "", value: str = "") -> None:
        super().__init__(message)
        self.code, self.value = code, value


class ConflictError(TuijianError):
    """Somebody else changed the editors' rules after they were read."""


class ArtifactError(TuijianError):
    """A saved folder, such as a model, is missing, of the wrong kind or format, or inaccessible."""


class DamageError(ArtifactError):
    """A saved version of a model or other object fails its checksums, or has lost a file.

    Other errors may be temporary, so this is the only error after which the version may be deleted.
    """


class ClusterError(TuijianError):
    """The dask cluster cannot be reached, or cannot finish its work."""


class ReadOnlyError(ArtifactError):
    """The current account can read a saved folder, but cannot write to it."""
