"""Elfie's window and command line."""
