# @package _global_
defaults:
  - override /classifier: lpp
method: {name: lpp, label: LPP}
