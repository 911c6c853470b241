# @package _global_
defaults:
  - override /classifier: dsrl2
method: {name: dsrl2, label: DSRL2}
