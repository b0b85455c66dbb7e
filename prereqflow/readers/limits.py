"""Limits on one file, set well above real use. docs/inputs.md states them."""

# The widest sheet that Excel holds.
MAX_COLUMNS = 16_384
MAX_LINE_LENGTH = 2_000_000
# The largest KDD Cup file unpacks to under 6 GB.
MAX_UNPACKED_BYTES = 50 * 10**9
# Logs shrink 10 to 100 times. Far more is a damaged or hostile archive, which this refuses early.
MAX_UNPACKED_RATIO = 500
# The header must be among this many rows that are not blank.
MAX_HEADER_ROW = 50
