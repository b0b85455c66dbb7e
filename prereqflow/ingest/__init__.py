"""From sources to the steps of each course term."""
