# @package _global_
defaults:
  - override /classifier: sfrc
method: {name: sfrc, label: SFRC, status: unconfirmed}
