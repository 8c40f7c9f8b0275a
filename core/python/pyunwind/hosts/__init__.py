"""What the adapters must know of their debuggers, where that takes no debugger API."""
