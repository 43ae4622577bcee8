"""MyHDL generators: shared blocks, and one core for each kind of model."""
