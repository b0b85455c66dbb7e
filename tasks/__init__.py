"""Thin Prefect tasks over the library: cache keys, retries and logging."""
