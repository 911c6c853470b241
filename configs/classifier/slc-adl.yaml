_target_: crc3d.SLCADL
alpha: 50.0
beta: 0.01
gamma: 1.0e-6
iterations: 5
