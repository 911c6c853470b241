# @package _global_
defaults:
  - override /classifier: kernel-crc
method: {name: kernel-crc, label: Kernel CRC}
