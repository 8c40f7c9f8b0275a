"""Hidden hardware traps, on which Python breakpoints and steps are built."""
