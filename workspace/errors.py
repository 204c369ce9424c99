import errno

from django.db import DatabaseError, InterfaceError, OperationalError

_READ_ONLY = ("readonly database", "unable to open database file", "in a read-only transaction")


class InputError(Exception):
    """The caller asked for something that cannot be done. The message is shown to them as it is."""


class ConflictError(InputError):
    """The request was sound, but someone or something else got there first."""


class UsedLinkError(InputError):
    """A one-time link was opened again, most often by the person who used it and now wants to sign in."""


def describe_outage(error: BaseException, *, is_saved: bool = False) -> str | None:
    """Plain words for a failure of the machine rather than of the program, or None for any other error."""
    text, outcome = str(error).lower(), "" if is_saved else ", so this was not saved"
    out_of_space = isinstance(error, OSError) and error.errno in {errno.ENOSPC, errno.EDQUOT}
    if out_of_space or (isinstance(error, OperationalError) and ("disk is full" in text or "no space left" in text)):
        return f"The disk is full{outcome}. Free some space and try again."
    if isinstance(error, OperationalError) and "database is locked" in text:
        return f"The database stayed busy for too long{outcome}. Try again."
    is_read_only = isinstance(error, OSError) and error.errno == errno.EROFS
    if is_read_only or (isinstance(error, DatabaseError) and any(words in text for words in _READ_ONLY)):
        return f"The data folder or the database cannot be written to{outcome}. Check its permissions, then try again."
    if isinstance(error, InterfaceError | OperationalError) and ("connection" in text or "disk i/o" in text):
        return "The database cannot be reached. Check that it is running and has free space, then try again."
    if type(error).__module__.startswith(("boto3.", "botocore.")):  # S3, which an install adds by its own settings
        return "The file storage cannot be reached, or refused. Check it and its keys, then try again."
    return None
