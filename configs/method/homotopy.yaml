# @package _global_
defaults:
  - override /classifier: homotopy
method: {name: homotopy, label: Homotopy}
