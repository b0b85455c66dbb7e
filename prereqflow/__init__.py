"""Versioned skill prerequisite graphs from tutor logs."""
