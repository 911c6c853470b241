# @package _global_
defaults:
  - override /augment: frontal
  - override /histogram: blocks
  - override /classifier: hcrc
method: {name: h2-crc, label: H2-CRC}
