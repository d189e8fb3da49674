"""The names of the ways to get a position."""

METHODS = ("auto", "mi-frm", "sc-afn", "lc-dnn")
QUICK_BASELINES = ("mds-knn", "wknn")
SLOW_BASELINES = ("vgg16",)
