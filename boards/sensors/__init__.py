"""The files of the built-in sensors."""
