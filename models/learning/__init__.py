"""What training the networks and the estimators shares. Most of it needs TensorFlow."""
