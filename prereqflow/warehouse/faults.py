"""Drivers' errors in our own words. Theirs quote URLs, passwords and the values of rows."""

import re

from prereqflow.errors import DataError, PrereqflowError, TransientError, UsageError

# Classes of SQLSTATE: connection, deadlock or serialisation, resources, a lock, shutdown, the system.
_TRANSIENT_STATES = ("08", "40", "53", "55P03", "57", "58")
_REFUSED_LOGIN = re.compile(
    r"authentication failed|no password supplied|pg_hba|access denied|login failed|not permitted to log in"
    r"|role .* does not exist|invalid username",
    re.IGNORECASE,
)
_NO_DATABASE = re.compile(
    r"database .* does not exist|unknown database|permission denied for database", re.IGNORECASE
)
_BAD_URL = re.compile(r"invalid .*(uri|option|value|token|port)|in uri|missing \"=\"", re.IGNORECASE)

BAD_URL = (
    "the database's URL cannot be read; check its form, and percent-encode any @ : / # or % in the password"
)
WRITES = "the query tries to write, but the connection is read-only; give one select"
BAD_VALUE = "the query failed on a value, not shown as it may be a student's; run it in the database's client"


def connection_fault(message: str) -> PrereqflowError:
    """Drivers give no SQLSTATE before there is a session, so this goes by the message."""
    if _REFUSED_LOGIN.search(message):
        return UsageError("the database refused the login; check the user and the password in its URL")
    if _NO_DATABASE.search(message):
        return UsageError("the server has no such database for this user; check the name in its URL")
    if _BAD_URL.search(message):
        return UsageError(BAD_URL)
    return TransientError("cannot reach the database; check that it is up, and the host and port in its URL")


def query_fault(sqlstate: str, message: str) -> PrereqflowError:
    if sqlstate.startswith(_TRANSIENT_STATES):
        return TransientError("the database broke off the query, so none of it was used; run again")
    if sqlstate == "25006":
        return UsageError(WRITES)
    # Errors of syntax and access are raised before any row is read, so they can only quote the query.
    if sqlstate.startswith(("42", "3F", "0A")):
        return wrong_query(message)
    return DataError(BAD_VALUE)


def wrong_query(message: str) -> UsageError:
    first_line = message.strip().partition("\n")[0]
    return UsageError(f"the database refused the query: {first_line.rpartition('ERROR:')[2].strip()}")
