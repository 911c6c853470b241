# @package _global_
defaults:
  - override /classifier: sda-l2
method: {name: sda-l2, label: SDA-L2, status: unconfirmed}
