"""Real debuggers and real interpreters for the end-to-end tests; see docs/testing.md."""
