"""Reading the files in which people keep their data."""
