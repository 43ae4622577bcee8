"""The one gate builder: circuits of LUT4s and carry chains, as plain data."""
