"""One file for each subcommand. Each imports its stages as it runs, so `--help` is quick."""
