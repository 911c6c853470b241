# @package _global_
defaults:
  - override /classifier: svm
method: {name: svm, label: SVM}
