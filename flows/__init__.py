"""The outside tools: synthesis, place and route, simulation and flashing."""
