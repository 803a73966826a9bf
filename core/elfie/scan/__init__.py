"""Searching a recording for the people in it, faster than real time."""
