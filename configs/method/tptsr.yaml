# @package _global_
defaults:
  - override /classifier: tptsr
method: {name: tptsr, label: TPTSR}
