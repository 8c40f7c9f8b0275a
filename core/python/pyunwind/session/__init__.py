"""What is kept of each inferior from one command to the next."""
