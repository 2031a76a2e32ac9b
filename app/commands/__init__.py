"""One file for each subcommand. Stages are imported inside the functions, to keep `--help` quick."""
