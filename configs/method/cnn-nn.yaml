# @package _global_
defaults:
  - override /augment: aligned
  - override /features: dlib
  - override /classifier: nn
method: {name: cnn-nn, label: "{network}-NN", published: NN-CNN}
