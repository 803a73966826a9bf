"""The one pipeline behind the window, the command line and the API."""
