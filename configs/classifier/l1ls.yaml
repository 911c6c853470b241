_target_: crc3d.L1LS
lam: 0.001
tol: 0.05
max_iter: 400
