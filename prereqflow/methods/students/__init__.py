"""One model of a student's answers, and all that is read from it."""
