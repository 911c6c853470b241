# @package _global_
defaults:
  - override /classifier: dalm
method: {name: dalm, label: DALM}
