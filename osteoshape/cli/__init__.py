"""The command line. Each command imports its numerics late, so that `--help` is instant."""
