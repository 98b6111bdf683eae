# The standard classes, with SemanticKITTI's ids. Copy this file for `spinlabel train --classes`.
#
# A class's label is its place in the list, from 1. `ids` are the numbers that mean the class in
# your training data; the first is written to .label files. Any number of classes can say
# `ground: true`, and every other point is an obstacle.
classes:
  - {name: ground, color: [150, 80, 200], ids: [40, 44, 48, 49, 60, 72], ground: true}
  - {name: vehicle, color: [250, 215, 30], ids: [10, 13, 16, 18, 20, 252, 256, 257, 258, 259]}
  - {name: building, color: [50, 110, 245], ids: [50]}
  - {name: vegetation, color: [50, 180, 70], ids: [70, 71]}
  - {name: fence, color: [245, 135, 40], ids: [51]}
  - {name: pole, color: [70, 225, 235], ids: [80, 81]}
  - {name: person, color: [245, 45, 60], ids: [30, 31, 32, 253, 254, 255]}
  - {name: bicycle, color: [250, 130, 200], ids: [11, 15]}
  - {name: other, color: [165, 125, 90], ids: [99]}
  - {name: noise, color: [235, 235, 245], ids: [1, 110]}

# Ids of things that have no class but are not ground.
obstacles: [52]
# Ids of points that may be anything but a vehicle, a person or a bicycle. Training ignores all other ids.
background: [100]
