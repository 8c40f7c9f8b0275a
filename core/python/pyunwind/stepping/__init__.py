"""Running one thread to its next line, into an extension, or out of a call."""
