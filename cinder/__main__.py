"""`python -m cinder`."""

from cinder.cli.main import main

raise SystemExit(main())
