# @package _global_
defaults:
  - override /classifier: two-step-lsrc
method: {name: two-step-lsrc, label: Two-Step LSRC, status: stand-in}
