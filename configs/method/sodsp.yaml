# @package _global_
defaults:
  - override /classifier: sodsp
method: {name: sodsp, label: SODSP, status: stand-in}
