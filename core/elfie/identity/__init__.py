"""Match faces against templates, and integrate the scores into a posterior."""
