"""[ZM]: six local areas, each a mixture over localization errors, weighted by expression and pose."""
