# @package _global_
defaults:
  - override /features: gamma
  - override /classifier: nearest-mean
method: {name: gamma-mean, label: Gamma-mean}
