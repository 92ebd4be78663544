"""`python -m osteoshape`."""

from osteoshape.cli.app import main

main()
