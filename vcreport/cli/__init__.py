"""The command-line interface: argument parsing, `init` and `serve`."""
