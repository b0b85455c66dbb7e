"""Great Expectations suites, as JSON that a user can read and override."""
