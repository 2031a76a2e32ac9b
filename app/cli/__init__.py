"""The `tuijian` command line: its subcommands, shared options and output."""

from .main import cli, main

__all__ = ["cli", "main"]
