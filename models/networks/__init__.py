"""The paper's three networks. `runtime`, `recipe` and `record` need no TensorFlow."""
