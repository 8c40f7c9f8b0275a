"""All that is particular to GDB. A GDB with Python 2.7 imports this file too."""
