"""One module for each command.

Each imports only click up front, so that `--help` and mistyped options answer at once.
"""
