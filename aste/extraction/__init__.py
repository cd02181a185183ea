"""The one path from raw text to triplets, and the engines that run the network for it."""
