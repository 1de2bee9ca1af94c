"""Failures that a user can act on. Each message names the cause in one line and holds no secret."""


class InputError(ValueError):
    """A picture, source or option that cannot be used."""


class TooLargeError(InputError):
    """Input past one of `app.limits`."""


class NotFoundError(InputError):
    """A name that nothing has."""


class ConflictError(InputError):
    """A request that does not fit the present state."""


class StaleError(InputError):
    """A change that is based on a version which has since been replaced."""


class UnavailableError(Exception):
    """The service cannot do this now, and may be able to in a moment."""


class StorageError(Exception):
    """The data folder cannot be read or written."""
