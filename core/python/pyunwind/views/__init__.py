"""Turns snapshots and profiles into text and JSON."""
