# @package _global_
defaults:
  - override /augment: frontal
  - override /features: gradients
  - override /classifier: sum-crc
method: {name: frontal-crc, label: Frontal-CRC, status: ours}
augment: {mirror: true, warp: 0.5, inset: true}
