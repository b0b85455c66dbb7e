"""Drivers' errors in our own words. Theirs quote URLs, passwords and the values of rows."""

import re

from prereqflow.errors import DataError, PrereqflowError, TransientError, UsageError

BAD_URL = (
    "the database's URL cannot be read; check its form, and percent-encode any @ : / # or % in the password"
)
NO_DRIVER = "this database needs a driver; install it with: pip install 'prereqflow[{}]'"
WRITES = "the query tries to write, but the connection is read-only; give one select"
_BAD_VALUE = (
    "the query failed on a value, not shown as it may be a student's; run it in the database's client"
)
# Drivers give no SQLSTATE before there is a session, so these go by the message.
_AT_CONNECTION = {
    "the database refused the login; check the user and the password in its URL": "authentication failed"
    "|no password supplied|pg_hba|access denied|login failed|not permitted to log in|role .* does not exist"
    "|invalid username",
    "the server has no such database for this user; check the name in its URL": "database .* does not exist"
    "|unknown database|permission denied for database",
    BAD_URL: 'invalid .*(uri|option|value|token|port)|in uri|missing "="',
}
# MySQL says little in its SQLSTATE. Its numbers: time limits; then lock waits, deadlocks and lost servers.
_MYSQL_STATES = dict.fromkeys((1317, 1969, 3024), "57014") | dict.fromkeys((1205, 1213, 2006, 2013), "40001")
# Once rows flow, ADBC gives only the server's message. With none, the connection was lost.
_STATE_OF_MESSAGE = {
    "ERROR: +cannot execute .* in a read-only transaction": "25006",
    "ERROR: +canceling statement due to statement timeout": "57014",
    "ERROR: +(canceling statement|deadlock detected|out of memory|could not (write|serialize))": "57000",
    "ERROR: +permission denied": "42501",
    "ERROR: |^DataError": "22000",
    "": "08006",
}


class WrongQuery(UsageError):
    """The database was reached, and refused the query."""


def too_slow() -> TransientError:
    return TransientError("the query ran out of time; look for a lock on its tables, or raise query_seconds")


def connection_fault(message: str) -> PrereqflowError:
    for advice, pattern in _AT_CONNECTION.items():
        if re.search(pattern, message, re.IGNORECASE):
            return UsageError(advice)
    return TransientError("cannot reach the database; check that it is up, and the host and port in its URL")


def query_fault(error: BaseException) -> PrereqflowError:
    number = error.args[0] if error.args and isinstance(error.args[0], int) else 0
    state = _MYSQL_STATES.get(number) or getattr(error, "sqlstate", None) or getattr(error, "pgcode", None)
    if not state and type(error).__name__ == "ProgrammingError":
        return _wrong_query("check its syntax, its tables and its columns in the database's own client")
    state = state or next(
        s for text, s in _STATE_OF_MESSAGE.items() if re.search(text, f"{type(error).__name__} {error}")
    )
    if state in ("57014", "HYT00"):
        return too_slow()
    # Connection, deadlock or serialisation, resources, a lock, shutdown, the system.
    if state.startswith(("08", "40", "53", "55P03", "57", "58")):
        return TransientError("the database broke off the query, so none of it was used; run again")
    # Errors of syntax and access are raised before any row is read, so they can only quote the query.
    if state.startswith(("42", "3F", "0A")):
        return _wrong_query(str(error))
    return UsageError(WRITES) if state == "25006" else DataError(_BAD_VALUE)


def file_fault(name: str, error: Exception) -> PrereqflowError:
    message, code = str(error), getattr(error, "sqlite_errorname", "")
    if re.match("(?i)interrupt", message):
        return too_slow()
    if "database is locked" in message or "Could not set lock" in message:
        return TransientError(f"{name} is locked by a program that writes to it; run again later")
    if code.startswith(("SQLITE_CANTOPEN", "SQLITE_READONLY_")):
        return UsageError(f"{name} has a write-ahead log in a folder that is read-only; copy both elsewhere")
    if re.match("(Parser|Binder|Catalog) Error|no such|near |ambiguous|incomplete", message):
        return _wrong_query(message)
    if message.startswith("IO Error") or "malformed" in message:
        return DataError(f"{name} is damaged, or its query reads a file that is; copy it again")
    return UsageError(WRITES) if code == "SQLITE_READONLY" else DataError(_BAD_VALUE)


def _wrong_query(message: str) -> UsageError:
    first_line = message.strip().partition("\n")[0]
    return WrongQuery(f"the database refused the query: {first_line.rpartition('ERROR:')[2].strip()}")
