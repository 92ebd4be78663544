"""Readers and writers. Bad input raises `InputError`, naming the file and the cause."""
