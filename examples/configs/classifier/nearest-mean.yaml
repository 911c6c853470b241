_target_: my_methods.NearestMean
p: 2.0
