"""Single faults of a model, and the search for the words that show them."""
