# @package _global_
defaults:
  - override /classifier: rrc
method: {name: rrc, label: RRC}
