# @package _global_
defaults:
  - override /augment: fan
method: {name: 3dpd-crc, label: 3DPD-CRC}
pca: 300
elimination: 0.5
