# @package _global_
defaults:
  - override /classifier: lrc
method: {name: lrc, label: LRC}
