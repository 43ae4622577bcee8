"""Training and the integer golden models. Nothing here knows of hardware description."""
