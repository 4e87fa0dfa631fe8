"""Checks that pass or fail, and need more than the test suite has. See README.md."""
