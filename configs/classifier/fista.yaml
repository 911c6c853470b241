_target_: crc3d.FISTA
lam: 0.001
tol: 0.02
max_iter: 1000
