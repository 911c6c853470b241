# @package _global_
defaults:
  - override /classifier: fista
method: {name: fista, label: FISTA}
