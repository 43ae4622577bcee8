"""The steps of a build, and the folder that it leaves."""
