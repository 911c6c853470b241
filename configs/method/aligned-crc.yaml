# @package _global_
defaults:
  - override /augment: aligned
method: {name: aligned-crc, label: "CRC, aligned"}
