"""This host's files and processes."""
