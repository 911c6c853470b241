# @package _global_
defaults:
  - override /classifier: src
method: {name: src, label: SRC}
