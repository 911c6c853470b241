# @package _global_
defaults:
  - override /augment: fan
  - override /features: dlib
method: {name: cnn-3dpd-crc, label: "{network}-3DPD-CRC", published: VGG-3DPD-CRC}
elimination: 0.5
# Embeddings need a stronger ridge than pixels: see docs/deep-features.md.
classifier: {mu: 1.0}
