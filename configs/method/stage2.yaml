# @package _global_
# Fig. 12 of the H-CRC paper: CRC on the images' histograms.
defaults:
  - override /features: histogram
method: {name: stage2, label: Stage2}
