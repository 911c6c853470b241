# @package _global_
defaults:
  - override /classifier: mfa
method: {name: mfa, label: MFA}
