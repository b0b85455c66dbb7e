"""Reading one file as it was exported or saved."""
