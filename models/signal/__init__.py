"""Trees that slide over a sensor's filtered samples."""
