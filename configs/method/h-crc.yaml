# @package _global_
defaults:
  - override /augment: frontal
  - override /histogram: global
  - override /classifier: hcrc
method: {name: h-crc, label: H-CRC}
