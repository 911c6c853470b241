# @package _global_
defaults:
  - override /classifier: nrc
method: {name: nrc, label: NRC}
