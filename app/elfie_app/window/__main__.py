"""`python -m elfie_app.window`, which the desktop launcher runs."""

from elfie_app.window.launch import main

raise SystemExit(main())
