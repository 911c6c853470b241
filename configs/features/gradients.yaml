# @package _global_
features:
  _target_: crc3d.features.gradients.Gradients
  ridges: 0.8
  head: 0.7
# The whole head, for every data set. The features weigh the inner face most.
frame: {height: 76, width: 76, eye_span: 0.43, eye_row: 0.45}
