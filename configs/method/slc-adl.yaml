# @package _global_
defaults:
  - override /classifier: slc-adl
method: {name: slc-adl, label: SLC-ADL}
