# @package _global_
defaults:
  - override /classifier: olpp
method: {name: olpp, label: OLPP}
