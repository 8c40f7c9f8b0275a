"""The part of Python's expressions that can be evaluated without running code in the target."""
