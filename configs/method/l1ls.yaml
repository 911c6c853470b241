# @package _global_
defaults:
  - override /classifier: l1ls
method: {name: l1ls, label: L1LS}
