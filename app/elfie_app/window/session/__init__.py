"""The window's models, controllers and threads. This package contains no widgets."""
