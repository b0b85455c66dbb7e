"""The pipeline's work and its private folder, free of Prefect."""
