"""SQL, one query a file: staging, matrix and catalog."""
