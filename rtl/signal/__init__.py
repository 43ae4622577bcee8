"""The two engines of trees that slide over a sensor's filtered samples."""
