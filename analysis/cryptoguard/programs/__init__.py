"""Guest programs: finding them, checking them and giving them a place to run."""
