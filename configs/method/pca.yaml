# @package _global_
defaults:
  - override /classifier: pca
method: {name: pca, label: PCA, status: unconfirmed}
