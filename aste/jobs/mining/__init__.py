"""The stages of `aste.mine`: intake, plan, shards, the pool of miners, and the store."""
