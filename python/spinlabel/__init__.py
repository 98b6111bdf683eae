"""Labels every point of a lidar scan in real time on one CPU core.

labeler = spinlabel.Labeler()
result = labeler.label(points)  # N x 3 or more, in meters
ground = points[result.labels == labeler.names.index("ground")]
"""

from ._bag import Report, label_bag
from ._labeler import Labeler
from ._native import VERSION
from ._results import Grid, Labeled, Object

__all__ = ["Grid", "Labeled", "Labeler", "Object", "Report", "label_bag"]
__version__ = VERSION
