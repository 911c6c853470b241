# @package _global_
defaults:
  - override /classifier: procrc
method: {name: procrc, label: ProCRC}
