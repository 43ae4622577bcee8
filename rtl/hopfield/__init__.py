"""The engines that recall from a Hopfield memory."""
