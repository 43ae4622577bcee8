"""From a sensor to its class, with no host: the reader, the windows and the display."""
