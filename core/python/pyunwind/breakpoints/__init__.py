"""Python breakpoints: where they are, which traps serve them, and what a hit does."""
