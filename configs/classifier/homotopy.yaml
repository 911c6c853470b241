_target_: crc3d.Homotopy
lam: 0.001
tol: 0.001
max_iter: 5000
