# @package _global_
defaults:
  - override /classifier: rcr
method: {name: rcr, label: RCR, status: unconfirmed}
