"""Self-contained pages of pictures and figures."""
