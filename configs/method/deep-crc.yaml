# @package _global_
defaults:
  - override /augment: aligned
  - override /features: dlib
  - override /classifier: sum-crc
method: {name: deep-crc, label: "Deep-CRC ({network})", status: ours}
augment: {mirror: true}
classifier: {mu: 3.0, nearest: 12.0}
