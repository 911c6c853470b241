# @package _global_
# Fig. 12 of the H-CRC paper: pruning by histogram, on the images as they are.
defaults:
  - override /histogram: global
  - override /classifier: hcrc
method: {name: stage3, label: Stage3}
