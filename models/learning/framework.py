"""TensorFlow and Keras, imported without their chatter."""

import gc
import os

from rigd.models.errors import ModelError
from rigd.models.fingerprinting.quiet import silenced
from rigd.models.learning.processor import NO_AVX, TRAIN_ELSEWHERE, lacks_avx

__all__ = ["flatbuffer_utils", "keras", "tf"]

os.environ["KERAS_BACKEND"] = "tensorflow"
os.environ["TF_CPP_MIN_LOG_LEVEL"] = "3"
# The networks are too small to gain from threads, and one thread adds in a repeatable order.
os.environ["TF_NUM_INTRAOP_THREADS"] = os.environ["TF_NUM_INTEROP_THREADS"] = "1"
if lacks_avx():
    raise ModelError(f"{NO_AVX}; {TRAIN_ELSEWHERE}")
# The import makes half a million objects for good, which the collector would visit again and again.
gc.disable()
try:
    with silenced():
        import keras
        import tensorflow as tf
        from tensorflow.lite.tools import flatbuffer_utils
except ImportError as error:
    raise ModelError(
        f"training needs TensorFlow ({error}); install rigd with its extra `train`"
    ) from error
finally:
    gc.freeze()
    gc.enable()

tf.get_logger().setLevel("ERROR")
