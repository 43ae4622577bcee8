"""The cocotb benches that check a circuit against its golden model."""
