# @package _global_
defaults:
  - override /classifier: clda
method: {name: clda, label: CLDA, status: unconfirmed}
