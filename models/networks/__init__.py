"""The three networks. `runtime` runs them; only `training` and `learn/` need TensorFlow."""
