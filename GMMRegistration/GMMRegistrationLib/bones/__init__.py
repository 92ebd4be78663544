"""A tracked bone as nodes: its surface, CT, fitted shape and poses."""
