# @package _global_
defaults:
  - override /classifier: cffr
method: {name: cffr, label: CFFR}
