# @package _global_
defaults:
  - override /classifier: esrc
method: {name: esrc, label: ESRC}
