from cryptoguard.cli import main

raise SystemExit(main())
