"""The subcommands, grouped by subject. Each imports its stages late, so `--help` is quick."""
