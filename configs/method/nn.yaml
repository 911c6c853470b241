# @package _global_
defaults:
  - override /classifier: nn
method: {name: nn, label: NN}
