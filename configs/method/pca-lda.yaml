# @package _global_
defaults:
  - override /classifier: pca-lda
method: {name: pca-lda, label: PCA+LDA, status: unconfirmed}
