"""A profile as plain values, and the sums over it."""
