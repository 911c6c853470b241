# @package _global_
defaults:
  - override /augment: frontal
  - override /features: dlib
  - override /histogram: global
  - override /classifier: hcrc
method: {name: cnn-h1-crc, label: "{network}-H1-CRC", published: VGG-H1-CRC}
