# @package _global_
# Fig. 12 of the H-CRC paper: pruning by histogram, on frontal views. This is H-CRC.
defaults:
  - override /augment: frontal
  - override /histogram: global
  - override /classifier: hcrc
method: {name: stage4, label: Stage4}
