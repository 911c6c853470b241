_target_: my_methods.Gamma
gamma: 0.5
