"""The desktop window. `launch` is its entry point."""
