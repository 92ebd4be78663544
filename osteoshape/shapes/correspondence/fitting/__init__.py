"""The template, and how it is laid on a specimen."""
