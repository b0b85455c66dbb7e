"""The statistical methods. Nothing here imports Prefect or DuckDB."""
