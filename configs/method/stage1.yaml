# @package _global_
# Fig. 12 of the H-CRC paper: CRC on the images as they are.
defaults:
  - override /classifier: crc
method: {name: stage1, label: Stage1}
