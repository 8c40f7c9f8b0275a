"""The commands. This imports none of them, since a shell runs only one."""
