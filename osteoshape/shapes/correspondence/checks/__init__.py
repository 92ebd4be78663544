"""How well each specimen was fitted, and which to leave out."""
