# @package _global_
defaults:
  - override /augment: frontal
  - override /features: dlib
  - override /histogram: blocks
  - override /classifier: hcrc
method: {name: cnn-h2-crc, label: "{network}-H2-CRC", published: VGG-H2-CRC}
